//! Mutators of the numbers, sizes, lists and element types in a program's text, in the types and attributes of any
//! dialect too.
//!
//! A type is spelled again at each use, so a change in one is made in all its copies.

use std::ops::Range;

use shakedown_core::ir::SEGMENT_SIZES;
use shakedown_core::syntax::{PrintOptions, print};

use super::lexemes::{Class, Lexeme, Lexemes};
use super::{Site, read};
use crate::generate::Draw;

/// Gives the place that it chose, and the whole new text.
pub(super) type TextEdit = fn(&Lexemes, &mut Draw) -> Option<(usize, String)>;

const SMALL_NUMBERS: [i64; 10] = [0, 0, 1, -1, 2, 3, -2, -5, 7, 64];
/// These are rare, since they make many a pass run out of time or memory for no fault of its own.
const LARGE_NUMBERS: [i64; 5] = [255, i32::MAX as i64, i32::MIN as i64, i64::MAX, i64::MIN];
const FLOATS: [&str; 7] = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "-2.5", "1.0e30"];
const INTEGER_TYPES: [&str; 8] = ["i1", "i4", "i8", "i16", "i32", "i64", "i128", "index"];
const SIGNED_TYPES: [&str; 6] = ["i1", "si8", "ui8", "si16", "si32", "si64"];
const FLOAT_TYPES: [&str; 5] = ["f16", "bf16", "f32", "f64", "f8E4M3FN"];
const ANY_TYPES: [&str; 9] =
    ["i1", "i8", "i32", "si64", "index", "f16", "f32", "complex<f32>", "!llvm.array<2 x i8>"];

/// Makes `edit`, and returns the name of the op on the line that it chose.
pub(super) fn apply(edit: TextEdit, site: &mut Site) -> Option<Box<str>> {
    let text = print(site.ir, &PrintOptions { generic: true, ..PrintOptions::default() });
    let (place, changed) = edit(&Lexemes::scan(&text), site.draw).filter(|(_, changed)| *changed != text)?;
    *site.ir = read(&changed, &site.ir.context()).ok()?;
    let line = text[..place].rsplit('\n').next().unwrap_or_default();
    Some(line.split('"').nth(1).unwrap_or_default().into())
}

pub(super) fn change_number(lexemes: &Lexemes, draw: &mut Draw) -> Option<(usize, String)> {
    let number = choose(lexemes, &[Class::Integer, Class::Float], draw)?;
    let new = match lexemes.text[number.span.clone()].parse::<i64>() {
        Ok(old) => other_number(old, draw).to_string(),
        Err(_) if number.class == Class::Float => draw.one_of(FLOATS).into(),
        Err(_) => draw.one_of(SMALL_NUMBERS).to_string(),
    };
    Some(replace(lexemes, &number, &new, draw))
}

pub(super) fn change_size(lexemes: &Lexemes, draw: &mut Draw) -> Option<(usize, String)> {
    let size = choose(lexemes, &[Class::Size], draw)?;
    let old = lexemes.text[size.span.clone()].parse::<i64>().unwrap_or(4);
    let new = match draw.below(4) {
        0 => "?".into(),
        1 => draw.one_of(["0", "1"]).into(),
        _ => other_number(old, draw).unsigned_abs().to_string(),
    };
    Some(if draw.flip() {
        replace_everywhere(lexemes, &size, &new)
    } else {
        replace(lexemes, &size, &new, draw)
    })
}

/// Drops, repeats or swaps the items of a list, or the dimensions of a type.
pub(super) fn change_list(lexemes: &Lexemes, draw: &mut Draw) -> Option<(usize, String)> {
    let mut list = choose(lexemes, &[Class::List, Class::Size], draw)?;
    let old = &lexemes.text[list.span.clone()];
    if list.class == Class::Size {
        if !lexemes.is_in_shaped_type(&list) {
            return None;
        }
        list.span.end += usize::from(lexemes.text[list.span.end..].starts_with('x'));
        let new =
            if draw.flip() { String::new() } else { format!("{old}x{}x", draw.one_of(["1", "2", old])) };
        return Some(replace(lexemes, &list, &new, draw));
    }
    let mut items = split_items(old);
    let (at, other) = (draw.below(items.len()), draw.below(items.len()));
    match draw.below(6) {
        _ if items.is_empty() => items.push("1"),
        0 => items.clear(),
        1 => items.swap(at, other),
        2 | 3 => items.insert(other, items[at]),
        _ => _ = items.remove(at),
    }
    Some(replace(lexemes, &list, &items.join(", "), draw))
}

pub(super) fn change_element(lexemes: &Lexemes, draw: &mut Draw) -> Option<(usize, String)> {
    let element = choose(lexemes, &[Class::ScalarType], draw)?;
    let new = match lexemes.text.as_bytes()[element.span.start] {
        _ if draw.one_in(3) => draw.one_of(ANY_TYPES),
        b'i' => draw.one_of(INTEGER_TYPES),
        b's' | b'u' => draw.one_of(SIGNED_TYPES),
        _ => draw.one_of(FLOAT_TYPES),
    };
    Some(if draw.one_in(3) {
        replace(lexemes, &element, new, draw)
    } else {
        replace_everywhere(lexemes, &element, new)
    })
}

fn other_number(old: i64, draw: &mut Draw) -> i64 {
    match draw.below(24) {
        0..12 => draw.one_of(SMALL_NUMBERS),
        23 => draw.one_of(LARGE_NUMBERS),
        _ => draw.one_of([
            old.saturating_add(1),
            old.saturating_sub(1),
            old.saturating_mul(2),
            old / 2,
            old.saturating_neg(),
        ]),
    }
}

fn choose(lexemes: &Lexemes, classes: &[Class], draw: &mut Draw) -> Option<Lexeme> {
    let is_segment_size = |lexeme: &Lexeme| {
        let before = lexemes.group_of(lexeme).map_or("", |group| &lexemes.text[..group.start]);
        before.trim_end_matches([' ', '=']).ends_with(SEGMENT_SIZES)
    };
    let is_wanted = |lexeme: &&Lexeme| classes.contains(&lexeme.class) && !is_segment_size(lexeme);
    draw.choose(&lexemes.all.iter().filter(is_wanted).collect::<Vec<_>>()).cloned()
}

/// Replaces `lexeme`, also in each copy of the type around it, and sometimes of the attribute.
fn replace(lexemes: &Lexemes, lexeme: &Lexeme, new: &str, draw: &mut Draw) -> (usize, String) {
    let text = lexemes.text;
    let spliced = |within: Range<usize>| {
        [&text[within.start..lexeme.span.start], new, &text[lexeme.span.end..within.end]].concat()
    };
    let changed = match lexemes.group_of(lexeme) {
        Some(group) if group.end < lexeme.span.end => text.into(),
        Some(group)
            if text[group.start..].starts_with('!') || lexemes.is_in_shaped_type(lexeme) || draw.flip() =>
        {
            text.replace(&text[group.clone()], &spliced(group))
        }
        _ => spliced(0..text.len()),
    };
    (lexeme.span.start, changed)
}

/// Replaces every lexeme that has the class and text of `chosen`.
fn replace_everywhere(lexemes: &Lexemes, chosen: &Lexeme, new: &str) -> (usize, String) {
    let (text, mut changed, mut copied) = (lexemes.text, String::new(), 0);
    for Lexeme { class, span, .. } in &lexemes.all {
        // The element type of a dense array belongs to its op, and not to the program's values.
        let is_fixed = text[..span.start].ends_with("array<") && text[span.end..].starts_with([':', '>']);
        if *class == chosen.class && text[span.clone()] == text[chosen.span.clone()] && !is_fixed {
            changed.extend([&text[copied..span.start], new]);
            copied = span.end;
        }
    }
    (chosen.span.start, changed + &text[copied..])
}

/// The texts between those commas that are in no bracket.
fn split_items(list: &str) -> Vec<&str> {
    let (mut depth, mut previous) = (0, ' ');
    let is_separator = |c: char| {
        depth += i32::from("<[({".contains(c)) - i32::from(">])}".contains(c) && previous != '-');
        previous = c;
        c == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}
