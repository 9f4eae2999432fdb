//! Makes a gradient check its buffers when it is called, and stop if they would make it wrong.
//!
//! The backward part takes distinct arguments to be distinct memory. So each buffer gets a row in a
//! table, and each that is written is held against the later rows. That keeps the code linear in
//! the number of arguments.

use hashbrown::HashSet;
use plica_dialect::arith::{self, CmpIPredicate as Is, constant_index};
use plica_dialect::func::Func;
use plica_dialect::memref::{self, ExtractStridedMetadata, GetGlobal, Layout};
use plica_dialect::{cf, scf};
use plica_ir::{AttrKind, AttrValue, Builder, DYNAMIC, InsertPoint, Ir, MemRefType, Op};
use plica_ir::{OpState, Type, TypeKind, Unit, Value};

use super::activity::Activity;
use super::buffers::{buffer_type, clear, load, store};
use super::classes::changed_buffers;
use super::shape::*;

/// The columns of the table: the range of addresses, and the address of the first element. Then
/// come a size and a stride in bytes for each axis, where the bytes of an element are one too.
const LOW: usize = 0;
const HIGH: usize = 1;
const FIRST: usize = 2;
const AXES: usize = 3;

/// What the function does with the memory that it is given.
pub struct Guard {
    buffers: Vec<Given>,
    /// Whether an op takes a layout at its word, so that a gradient buffer needs its buffer's.
    relies_on_layouts: bool,
}

struct Given {
    source: Source,
    is_written: bool,
    /// The ranks at which it is used, which are several only if its type has none.
    ranks: Vec<usize>,
}

enum Source {
    Argument(usize),
    /// An argument that is the gradient buffer of another.
    Gradient {
        position: usize,
        of: usize,
    },
    Global(OpState, String),
}

impl Guard {
    /// For a function that has just gained the `gradients` of its arguments, and nothing else.
    pub fn of(ir: &Ir, function: Func, activity: &Activity, gradients: &[(Value, Value)]) -> Self {
        let (ops, classes) = (running_ops(ir, *function), &activity.classes);
        let (mut written, mut ranks) = (HashSet::new(), HashSet::new());
        for &op in ops.iter().skip(1) {
            // An op with unknown effects has been refused unless it promises to spare active buffers.
            let may_write = |it: &Value| op.effects(ir).is_some() || !activity.is_active(*it);
            let changed = changed_buffers(ir, op).into_iter().filter(may_write);
            written.extend(changed.map(|it| classes.node(it)));
            let rank = |it: Value| Some((classes.node(it), it.ty(ir).as_memref(ir)?.shape?.len()));
            ranks.extend(op.results(ir).filter_map(rank));
        }
        let given = |source, buffer: Value| {
            let (node, own) = (classes.node(buffer), buffer.ty(ir).shape(ir));
            let cast = ranks.iter().filter(|it| it.0 == node).map(|it| it.1);
            let mut ranks: Vec<_> = own.map_or_else(|| cast.collect(), |it| vec![it.len()]);
            ranks.sort_unstable();
            let is_written = matches!(source, Source::Gradient { .. }) || written.contains(&node);
            Given { source, is_written, ranks }
        };

        let arguments = body_of(ir, function).arguments(ir).to_vec();
        let (mut buffers, mut twins) = (Vec::new(), gradients.iter().peekable());
        let mut next_twin = arguments.len() - gradients.len();
        for (of, &argument) in arguments[..next_twin].iter().enumerate() {
            buffers.extend(is_buffer(ir, argument).then(|| given(Source::Argument(of), argument)));
            if twins.next_if(|it| it.0 == argument).is_some() {
                buffers.push(given(Source::Gradient { position: next_twin, of }, argument));
                next_twin += 1;
            }
        }
        let mut named = HashSet::new();
        for op in ops.iter().filter_map(|op| op.cast::<GetGlobal>(ir)) {
            let name = op.symbol(ir).0.display(ir).to_string();
            if named.insert(name.clone()) {
                buffers.push(given(Source::Global(op.to_state(ir), name), op.memref(ir)));
            }
        }
        let relies_on_layouts = ops.iter().any(|op| op.is::<memref::ReinterpretCast>(ir));
        Self { buffers, relies_on_layouts }
    }

    /// Puts the checks at the start of `function`, whose arguments are those of the gradient, or
    /// else only those of the original.
    pub fn add_to(&self, ir: &mut Ir, function: Func, has_gradients: bool) {
        let (block, name) = (body_of(ir, function), name_of(ir, function));
        let b = &mut Builder::before(ir, *function);
        b.set_point(InsertPoint::Before(block.first_op(b).expect("it has a terminator")));
        let mut rows = Vec::new();
        for given in &self.buffers {
            let (buffer, title) = match given.source {
                Source::Gradient { .. } if !has_gradients => continue,
                Source::Argument(at) => (block.argument(b, at), format!("argument {at}")),
                Source::Gradient { position, of } => {
                    let (own, title) = (
                        block.argument(b, position),
                        format!("the gradient buffer of argument {of}"),
                    );
                    let complaint =
                        format!("@{name}: {title} has another shape than that argument");
                    self.require_alike(b, [block.argument(b, of), own], &complaint);
                    (own, title)
                }
                Source::Global(ref state, ref name) => {
                    (b.create(state.clone()).result(b, 0), format!("the global {name}"))
                }
            };
            let complaint = format!("@{name}: {title} is written, and overlaps another buffer");
            let ty = buffer.ty(b);
            if ty.shape(b).is_none() || Layout::of(b, ty).is_some() {
                let is_global = matches!(given.source, Source::Global(..));
                rows.push(Row {
                    buffer,
                    ranks: &given.ranks,
                    is_global,
                    complaint: given.is_written.then_some(complaint),
                });
            }
        }
        // An address means nothing in another memory space.
        let space = |b: &Builder, row: &Row| row.buffer.ty(b).as_memref(b)?.memory_space;
        while let Some(first) = rows.first().map(|row| space(b, row)) {
            let mut together: Vec<_> = rows.extract_if(.., |row| space(b, row) == first).collect();
            together.sort_by_key(|row| row.complaint.is_none());
            if together.len() > 1
                && together[0].complaint.is_some()
                && together.iter().any(|it| !it.is_global)
            {
                Table::new(b, &together).require_apart(b, &together);
            }
        }
    }

    fn require_alike(&self, b: &mut Builder, buffers: [Value; 2], complaint: &str) {
        let ty = buffers[0].ty(b);
        let Some(layout) = ty.shape(b).and_then(|_| Layout::of(b, ty)) else { return };
        let [one, other] = buffers.map(|it| Op::from(ExtractStridedMetadata::create(b, it)));
        let rank = layout.sizes.len();
        for result in if self.relies_on_layouts { 1..2 + 2 * rank } else { 2..2 + rank } {
            let known = [&[layout.offset][..], &layout.sizes, &layout.strides].concat()[result - 1];
            if known == DYNAMIC {
                let is_same = compare(b, one.result(b, result), Is::Eq, other.result(b, result));
                cf::Assert::create(b, is_same, complaint.as_bytes());
            }
        }
    }
}

struct Row<'a> {
    buffer: Value,
    ranks: &'a [usize],
    is_global: bool,
    /// What to say if it overlaps another, unless it may.
    complaint: Option<String>,
}

struct Table {
    cells: Value,
    /// How many axes each row has. There are none if every buffer fills its range.
    axes: usize,
}

impl Table {
    fn new(b: &mut Builder, rows: &[Row]) -> Self {
        let may_have_gaps = |row: &Row| {
            row.buffer
                .ty(b)
                .as_memref(b)
                .is_some_and(|it| it.shape.is_none() || it.layout.is_some())
        };
        let deepest =
            rows.iter().flat_map(|row| row.ranks).max().filter(|_| rows.iter().any(may_have_gaps));
        let axes = deepest.map_or(0, |rank| rank + 1);
        let columns = if axes == 0 { FIRST } else { AXES + 2 * axes };
        let ty = buffer_type(b, &[rows.len() as i64, columns as i64], Type::INDEX);
        let table = Self { cells: memref::Alloca::create(b, [], [], ty).memref(b), axes };
        for (number, &Row { buffer, ranks, .. }) in (0..).zip(rows) {
            let number = constant_index(b, number);
            if buffer.ty(b).shape(b).is_some() {
                table.fill(b, number, buffer);
                continue;
            }
            let zero = constant_index(b, 0);
            table.set(b, number, &[zero, zero]);
            for &rank in ranks {
                let own = memref::Rank::create(b, buffer).rank(b);
                let wanted = constant_index(b, rank as i64);
                let has_rank = compare(b, own, Is::Eq, wanted);
                when(b, has_rank, |b| {
                    let ranked = with_rank(b, buffer, rank);
                    table.fill(b, number, ranked);
                });
            }
        }
        table
    }

    fn fill(&self, b: &mut Builder, row: Value, buffer: Value) {
        let [zero, one, bytes] =
            [0, 1, byte_size(b, buffer.ty(b).element(b))].map(|it| constant_index(b, it));
        let base = Op::from(memref::ExtractAlignedPointerAsIndex::create(b, buffer));
        let mark = Unit.to_attr(b);
        base.set_attr(b, COMPARED, mark);
        let layout = Op::from(ExtractStridedMetadata::create(b, buffer)).results(b).to_vec();
        let (sizes, strides) = layout[2..].split_at(layout.len() / 2 - 1);
        let offset = multiply(b, layout[1], bytes);
        let first = add(b, base.result(b, 0), offset);

        let (mut low, mut high, mut count) = (first, add(b, first, bytes), one);
        let mut axes = vec![[one, zero]; self.axes.saturating_sub(sizes.len() + 1)];
        for (&size, &stride) in sizes.iter().zip(strides) {
            let (stride, last) = (multiply(b, stride, bytes), subtract(b, size, one));
            let reach = multiply(b, last, stride);
            let back = arith::MinSI::create(b, reach, zero).result(b);
            let ahead = arith::MaxSI::create(b, reach, zero).result(b);
            (low, high, count) = (add(b, low, back), add(b, high, ahead), multiply(b, count, size));
            axes.push([size, stride]);
        }
        axes.push([bytes, one]);
        let is_empty = compare(b, count, Is::Eq, zero);
        let high = arith::Select::create(b, is_empty, zero, high).result(b);
        let cells = [&[low, high, first], axes.as_flattened()].concat();
        self.set(b, row, if self.axes == 0 { &cells[..FIRST] } else { &cells });
    }

    fn set(&self, b: &mut Builder, row: Value, cells: &[Value]) {
        for (column, &cell) in (0..).zip(cells) {
            let column = constant_index(b, column);
            store(b, cell, self.cells, &[row, column]);
        }
    }

    fn get(&self, b: &mut Builder, row: Value, column: usize) -> Value {
        let column = constant_index(b, column as i64);
        load(b, self.cells, &[row, column])
    }

    /// The rows with complaints must come first.
    fn require_apart(&self, b: &mut Builder, rows: &[Row]) {
        let complaints = rows[..rows.len() - 1].iter().map_while(|row| row.complaint.as_ref());
        for (row, complaint) in (0..).zip(complaints) {
            let [row, next, end] =
                [row, row + 1, rows.len() as i64].map(|it| constant_index(b, it));
            repeat(b, next, end, |b, other| {
                let [lows, highs] =
                    [LOW, HIGH].map(|it| [row, other].map(|row| self.get(b, row, it)));
                let low = arith::MaxUI::create(b, lows[0], lows[1]).result(b);
                let high = arith::MinUI::create(b, highs[0], highs[1]).result(b);
                if self.axes == 0 {
                    let is_apart = compare(b, low, Is::Uge, high);
                    cf::Assert::create(b, is_apart, complaint.as_bytes());
                } else {
                    let meets = compare(b, low, Is::Ult, high);
                    when(b, meets, |b| {
                        self.require_interleaved(b, [row, other], [low, high], complaint)
                    });
                }
            });
        }
    }

    /// Buffers whose ranges meet may still share no byte, as two columns of a matrix do not.
    fn require_interleaved(
        &self,
        b: &mut Builder,
        rows: [Value; 2],
        [low, high]: [Value; 2],
        complaint: &str,
    ) {
        let (length, ty) = (subtract(b, high, low), buffer_type(b, &[DYNAMIC], Type::I1));
        let taken = memref::Alloc::create(b, [length], [], ty).memref(b);
        clear(b, taken);
        let truth = b.constant(true, Type::I1);
        self.for_each_byte(b, rows[0], [low, length], |b, at| store(b, truth, taken, &[at]));
        self.for_each_byte(b, rows[1], [low, length], |b, at| {
            let is_taken = load(b, taken, &[at]);
            let is_free = arith::XOrI::create(b, is_taken, truth).result(b);
            cf::Assert::create(b, is_free, complaint.as_bytes());
        });
        memref::Dealloc::create(b, taken);
    }

    /// Creates loops over the bytes of a row that lie in a range, which `fill` gets the distance into.
    fn for_each_byte(
        &self,
        b: &mut Builder,
        row: Value,
        [low, length]: [Value; 2],
        fill: impl FnOnce(&mut Builder, Value),
    ) {
        let (first, zero, point) = (self.get(b, row, FIRST), constant_index(b, 0), b.point());
        let (mut at, b) = (subtract(b, first, low), &mut b.at(point));
        for axis in 0..self.axes {
            let [size, stride] = [0, 1].map(|it| self.get(b, row, AXES + 2 * axis + it));
            let each = repeat(b, zero, size, |_, _| {});
            b.set_point(InsertPoint::Before(end_of(b, each.body_block(b))));
            let distance = multiply(b, each.counter(b), stride);
            at = add(b, at, distance);
        }
        let is_inside = compare(b, at, Is::Ult, length);
        when(b, is_inside, |b| fill(b, at));
    }
}

/// How far apart LLVM puts elements on a 64-bit target.
fn byte_size(ir: &Ir, element: Type) -> i64 {
    let bytes = |bits: u64| bits.div_ceil(8).checked_next_power_of_two().unwrap_or(1) as i64;
    let width = |ty: Type| ty.bit_width().map_or(8, u64::from);
    match element.kind(ir) {
        TypeKind::Complex(part) => 2 * byte_size(ir, part),
        TypeKind::Vector(vector) => {
            let (&lanes, outer) = vector.shape.split_last().unwrap_or((&1, &[]));
            let row = bytes(width(vector.element).saturating_mul(lanes as u64));
            outer.iter().fold(row, |size, &count| size.wrapping_mul(count))
        }
        _ => bytes(width(element)),
    }
}

/// The unranked `buffer`, with a type that claims nothing but its rank.
fn with_rank(b: &mut Builder, buffer: Value, rank: usize) -> Value {
    let unknown = vec![DYNAMIC; rank];
    let layout = b.attr(AttrKind::Strided { strides: &unknown, offset: DYNAMIC });
    let parts = buffer.ty(b).as_memref(b).expect("it is a buffer");
    let parts = MemRefType { shape: Some(&unknown), layout: Some(layout), ..parts };
    let ty = b.context().ty(TypeKind::MemRef(parts));
    Op::from(memref::Cast::create(b, buffer, ty)).result(b, 0)
}

fn repeat(
    b: &mut Builder,
    from: Value,
    to: Value,
    fill: impl FnOnce(&mut Builder, Value),
) -> scf::For {
    let one = constant_index(b, 1);
    scf::For::build(b, [from, to, one], &[], |b, counter, _| {
        fill(b, counter);
        []
    })
}

fn when(b: &mut Builder, condition: Value, fill: impl FnOnce(&mut Builder)) {
    let block = scf::If::create(b, condition, []).then_region(b).add_block(b, []);
    let end = scf::Yield::create(&mut b.at_end(block), []);
    fill(&mut b.at(InsertPoint::Before(*end)));
}

fn compare(b: &mut Builder, lhs: Value, predicate: Is, rhs: Value) -> Value {
    arith::CmpI::create(b, predicate, lhs, rhs).result(b)
}

fn add(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    arith::AddI::create(b, lhs, rhs).result(b)
}

fn subtract(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    arith::SubI::create(b, lhs, rhs).result(b)
}

fn multiply(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    arith::MulI::create(b, lhs, rhs).result(b)
}
