//! The options of a pass as `--help` describes them, and values drawn for them.
//!
//! Text is never made up, since it could name a file.

use shakedown_engine::contract::upstream::{hint, may_draw};

/// Small enough for the loops and vectors of generated programs. Few options take 0, so it is left out.
const NUMBERS: [&str; 8] = ["1", "2", "2", "3", "4", "4", "5", "32"];
/// How many bytes [`PassHelp::draw_options`] can use.
pub const OPTION_BYTES: usize = 64;

#[derive(Clone, Default)]
pub struct PassHelp {
    pub summary: String,
    pub options: Vec<OptionHelp>,
    /// It stands for a list of other passes.
    pub is_pipeline: bool,
}

#[derive(Clone)]
pub struct OptionHelp {
    pub name: String,
    summary: String,
    /// What may be drawn for it.
    pub(super) values: Vec<String>,
}

impl OptionHelp {
    /// `kind` is what follows the name, such as `<uint>`, and is empty for a switch.
    pub(super) fn new(name: &str, kind: &str, summary: &str) -> Self {
        let values: &[&str] = match kind {
            _ if let Some(hint) = hint(name) => hint.values,
            // Its default is not listed.
            "" => &["true", "true", "false"],
            "<int>" | "<uint>" | "<long>" | "<ulong>" | "<number>" => &NUMBERS,
            _ => &[],
        };
        Self {
            name: name.into(),
            summary: summary.into(),
            values: values.iter().map(|&value| value.into()).collect(),
        }
    }
}

impl PassHelp {
    /// Some options with values, as `name=value`, chosen by random `bytes`. Often there are only those that the pass needs.
    pub fn draw_options(&self, bytes: &[u8]) -> Vec<String> {
        let mut dice = bytes.iter().map(|&byte| usize::from(byte)).cycle();
        let mut roll = |sides: usize| dice.next().unwrap_or(0) % sides;
        // Of four options, none is drawn, or about one, two or three.
        let share = [0, 1, 2, 2, 3][roll(5)];
        let mut drawn = Vec::new();
        for OptionHelp { name, summary, values } in
            self.options.iter().filter(|option| !option.values.is_empty())
        {
            let is_needed = hint(name).is_some_and(|hint| hint.is_needed);
            let (is_chosen, value) = (roll(4) < share, &values[roll(values.len())]);
            if is_needed || is_chosen && may_draw(name, summary) {
                drawn.push(format!("{name}={value}"));
            }
        }
        drawn
    }
}
