//! What steering may choose for a batch of generated programs: a pass, the passes that feed it, and the mix of programs.

use shakedown_engine::generate::{Family, Program, Theme};

const FAMILIES: [Family; 4] = [Family::Tensor, Family::MemRef, Family::Gpu, Family::Hostile];
pub const SUBJECTS: usize = Theme::ALL.len() + FAMILIES.len();

/// The passes that steering chooses among.
#[derive(Clone, Default)]
pub struct Menu {
    pub passes: Vec<String>,
    /// If not, the user has named them: each gets its turn, and only the programs are steered.
    pub is_open: bool,
    /// Whether some batches run the usual bufferization and GPU pipelines instead.
    pub has_usual: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Aim {
    /// Its position on the menu.
    pub pass: usize,
    /// Those that run before it, in order.
    pub feeders: [Option<usize>; 2],
    /// How many programs there are of each of [`Subject::all`].
    pub counts: [u16; SUBJECTS],
}

/// A kind of program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Subject {
    pub family: Family,
    pub theme: Option<&'static Theme>,
}

impl Subject {
    pub fn all() -> impl Iterator<Item = Self> {
        let themes = Theme::ALL.iter().map(|theme| Self { family: Family::Optimizer, theme: Some(theme) });
        themes.chain(FAMILIES.map(|family| Self { family, theme: None }))
    }

    /// The place of the program's kind among them all.
    pub fn position_of(program: &Program) -> Option<usize> {
        let name = |theme: Option<&Theme>| theme.map(|theme| theme.name);
        Self::all().position(|subject| {
            subject.family == program.family && name(subject.theme) == name(program.theme)
        })
    }

    /// Whether the name of `pass` suggests that it acts on such programs.
    pub fn suits(self, pass: &str) -> bool {
        let keywords: &[&str] = match self.family {
            Family::Gpu => &["gpu"],
            Family::Tensor => &["bufferize", "tensors"],
            Family::MemRef => &["buffer", "buffers", "realloc"],
            _ => self.theme.map_or(&[], |theme| theme.keywords),
        };
        pass.split('-').any(|word| keywords.contains(&word))
    }
}
