//! Shrinks text that is not IR to us: by bracketed spans, lines and tokens.

use std::ops::Range;
use std::rc::Rc;

use shakedown_core::Result;

use super::search::{Draft, Search};
use crate::oracle::{Case, catch_panic, read_program};

/// The longest run of tokens that is tried as one step, such as `%a : i32 ,`.
const LONGEST_RUN: usize = 4;

/// Returns whether the text has shrunk.
pub fn shrink(search: &mut Search) -> Result<bool> {
    let mut draft = Tokens::new(&search.best);
    let (regions, lines) = (draft.bracketed_lines(), draft.lines());
    // Tokens are many, so they wait until no line can go.
    if search.try_each(&mut draft, &regions)? | search.bisect(&mut draft, &lines)? {
        return Ok(true);
    }
    let (spans, singles) = (draft.bracketed_spans(), draft.runs(1));
    let longer: Vec<_> = (2..=LONGEST_RUN).flat_map(|length| draft.runs(length)).collect();
    Ok(search.try_each(&mut draft, &spans)? | search.bisect(&mut draft, &singles)?
        || search.try_each(&mut draft, &longer)?)
}

/// Words and single marks, each with the blanks after it. An edit deletes a range of them.
struct Tokens {
    tokens: Rc<[String]>,
    is_kept: Vec<bool>,
    case: Case,
    /// Text can be valid IR and yet lose its failure when we print it.
    must_verify: bool,
}

impl Tokens {
    fn new(case: &Case) -> Self {
        let is_word = |c: char| c.is_alphanumeric() || "_.$%@^#!".contains(c);
        let mut tokens: Vec<String> = Vec::new();
        for c in case.program.chars() {
            match tokens.last_mut() {
                Some(last) if is_word(c) && last.ends_with(is_word) || c == ' ' && last != "\n" => {
                    last.push(c)
                }
                _ => tokens.push(c.into()),
            }
        }
        Self {
            is_kept: vec![true; tokens.len()],
            tokens: tokens.into(),
            case: case.clone(),
            must_verify: verifies(&case.program),
        }
    }

    fn lines(&self) -> Vec<Range<usize>> {
        let mut end = 0;
        let range = |line: &[String]| {
            end += line.len();
            end - line.len()..end
        };
        self.tokens.split_inclusive(|token| token == "\n").map(range).collect()
    }

    fn runs(&self, length: usize) -> Vec<Range<usize>> {
        (length..=self.tokens.len()).map(|end| end - length..end).collect()
    }

    /// From each opening bracket to its closing one, longest first.
    fn brackets(&self) -> Vec<Range<usize>> {
        let (mut open, mut spans) = (Vec::new(), Vec::new());
        for (at, token) in self.tokens.iter().enumerate() {
            match (token.trim(), open.last()) {
                ("(", _) => open.push((at, ")")),
                ("[", _) => open.push((at, "]")),
                ("{", _) => open.push((at, "}")),
                ("<", _) => open.push((at, ">")),
                (token, Some(&(start, closer))) if token == closer => {
                    open.pop();
                    spans.push(start..at + 1);
                }
                _ => {}
            }
        }
        spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
        spans
    }

    /// Each bracketed span, and what is inside it.
    fn bracketed_spans(&self) -> Vec<Range<usize>> {
        self.brackets().into_iter().flat_map(|span| [span.clone(), span.start + 1..span.end - 1]).collect()
    }

    /// The whole lines of each span that covers several, which is mostly an op with its region.
    fn bracketed_lines(&self) -> Vec<Range<usize>> {
        let lines = self.lines();
        let line_of = |token: usize| &lines[lines.partition_point(|line| line.end <= token)];
        let ends = self.brackets().into_iter().map(|span| (line_of(span.start), line_of(span.end - 1)));
        ends.filter(|(first, last)| first != last).map(|(first, last)| first.start..last.end).collect()
    }
}

impl Draft for Tokens {
    type Edit = Range<usize>;
    type Size = usize;

    fn edited(&self, edits: &[Range<usize>]) -> Option<Self> {
        let mut is_kept = self.is_kept.clone();
        for range in edits {
            is_kept[range.clone()].fill(false);
        }
        let kept =
            self.tokens.iter().zip(&is_kept).filter_map(|(token, &keep)| keep.then_some(token.as_str()));
        let case = self.case.with_program(kept.collect::<String>());
        (!self.must_verify || verifies(&case.program)).then(|| Self {
            case,
            is_kept,
            tokens: self.tokens.clone(),
            ..*self
        })
    }

    fn size(&self) -> usize {
        self.case.program.len()
    }

    fn case(&self) -> &Case {
        &self.case
    }
}

fn verifies(text: &str) -> bool {
    catch_panic(|| read_program(text, true).is_ok()).unwrap_or(false)
}
