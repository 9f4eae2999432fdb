//! Guessing what a mistyped name was meant to be.

/// An ending for the message about an unknown `name`: `; did you mean 'x'?`, or nothing if none of
/// the `known` names is close.
///
/// ```
/// assert_eq!(plica_ir::did_you_mean("sqtr", ["sqrt", "abs"]), "; did you mean 'sqrt'?");
/// assert_eq!(plica_ir::did_you_mean("cos", ["sqrt", "abs"]), "");
/// ```
pub fn did_you_mean<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    hint(closest(name, known, |known| known.as_ref()))
}

pub(crate) fn hint(meant: Option<impl AsRef<str>>) -> String {
    meant.map_or_else(String::new, |meant| format!("; did you mean '{}'?", meant.as_ref()))
}

/// The first of the `known` things whose `spelling` is nearest to `name`, if that is near enough.
pub(crate) fn closest<T>(
    name: &str,
    known: impl IntoIterator<Item = T>,
    spelling: impl Fn(&T) -> &str,
) -> Option<T> {
    let tolerance = (name.len() / 3).clamp(1, 4);
    let distance = |known: &str| match known.len().abs_diff(name.len()) {
        missing if name.len() > 4 && known.contains(name.trim_matches('-')) => {
            tolerance.min(missing)
        }
        // The name may be very long.
        missing if missing > tolerance => missing,
        _ => strsim::osa_distance(name, known),
    };
    let scored = known.into_iter().map(|known| (distance(spelling(&known)), known));
    let best = scored.filter(|&(distance, _)| distance <= tolerance).min_by_key(|&(d, _)| d);
    best.map(|(_, known)| known)
}
