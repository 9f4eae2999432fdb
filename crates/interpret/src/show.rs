//! Values as text.

use plica_ir::execute::{Buffer, Elements, Memory};
use plica_ir::semantics::Datum;
use plica_ir::{Context, Type};

/// A value as text: an integer as a signed decimal, a boolean as 0 or 1, and a vector, tensor or
/// memref as nested lists.
pub fn show(cx: &Context, memory: &Memory, value: &Datum) -> String {
    // A memref may hold itself, so one inside another is not opened.
    match value.downcast::<Buffer>().map(|buffer| (buffer, memory.read(buffer))) {
        Some((buffer, Ok(data))) => nested(cx, &buffer.sizes, &data),
        Some((_, Err(stop))) => format!("<{}>", stop.message()),
        None => show_plain(cx, value),
    }
}

pub(crate) fn show_plain(cx: &Context, value: &Datum) -> String {
    const LONGEST_SPLAT: u64 = 1 << 16;
    match value {
        Datum::Poison => "poison".into(),
        Datum::Int(int) if int.width() == 1 => u8::from(!int.is_zero()).to_string(),
        Datum::Int(int) => int.to_string(),
        Datum::Float(float) if float.is_nan() => "nan".into(),
        Datum::Float(float) if float.format().width() > 64 => float.to_string(),
        Datum::Float(float) if float.format().width() == 64 => format!("{:?}", float.to_f64()),
        Datum::Float(float) => format!("{:?}", float.to_f64() as f32),
        _ if let Some(Elements { ty, data }) = value.downcast() => {
            let (shape, count) = (ty.shape(cx).unwrap_or_default(), ty.element_count(cx));
            match (&data[..], count.filter(|&count| count <= LONGEST_SPLAT)) {
                ([only], None) => format!("[{}, ...]", show_plain(cx, only)),
                ([only], Some(count)) => nested(cx, shape, &vec![only.clone(); count as usize]),
                _ => nested(cx, shape, data),
            }
        }
        _ if value.downcast::<Buffer>().is_some() => "<memref>".into(),
        _ => {
            value.to_attr(cx, Type::NONE).map_or("<opaque>".into(), |it| it.display(cx).to_string())
        }
    }
}

/// Elements that lie row by row, with brackets round each row.
pub(crate) fn nested(cx: &Context, shape: &[i64], data: &[Datum]) -> String {
    if data.is_empty() {
        return "[]".into();
    }
    let rows_starting = |position: usize| {
        let lengths = shape.iter().rev().scan(1, |length, &size| {
            *length *= size as usize;
            Some(*length)
        });
        lengths.take_while(|&length| position.is_multiple_of(length)).count()
    };
    let item = |(position, value)| {
        let (open, close) = (rows_starting(position), rows_starting(position + 1));
        format!("{}{}{}", "[".repeat(open), show_plain(cx, value), "]".repeat(close))
    };
    data.iter().enumerate().map(item).collect::<Vec<_>>().join(", ")
}
