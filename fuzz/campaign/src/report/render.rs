//! A report as HTML, Markdown, JSON and JUnit. Programs and tool output stay text in each: the templates escape
//! them in HTML and XML, and fence them in Markdown.

use std::collections::BTreeMap;

use minijinja::{Environment, Value, context};
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::most_common;

use super::overview::{Overview, duration};
use super::plot::Plot;
use super::words::{caveats, headline, native_verdict, reference_verdict};
use super::writeup::{bug_report, code_block, code_span, escape, native_results, what_happens};
use super::{Entry, JSON, Report, Status};
use crate::triage::first_case;

/// The ending of each name selects how its template escapes.
const TEMPLATES: [(&str, &str); 3] = [
    ("report.html", include_str!("templates/report.html.jinja")),
    ("report.md", include_str!("templates/report.md.jinja")),
    ("junit.xml", include_str!("templates/junit.xml.jinja")),
];

/// Each file's name and text.
pub fn render(report: &Report) -> Result<Vec<(&'static str, String)>> {
    let failed =
        |error: &dyn std::fmt::Display| Diagnostic::unplaced(format!("cannot write the report: {error}"));
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.add_filter("code_span", |text: &str| code_span(text));
    environment.add_filter("code_block", |text: &str, language: &str| code_block(language, text));
    environment.add_filter("prose", |text: &str| escape(text));
    environment.add_filter("duration", duration);

    let mut anchors = BTreeMap::new();
    let findings: Vec<Value> = report.findings.iter().map(|entry| describe(entry, &mut anchors)).collect();
    let values = context! {
        findings,
        campaigns => report.campaigns,
        health => report.health,
        median_ops => report.health.median_ops(),
        diagnostics => most_common(&report.health.diagnostics),
        tally => report.tally(),
        statuses => Status::ALL.map(|status| (status, status.label(), report.count(status))),
        overview => Overview::of(report),
        plot => Plot::of(report),
        style => Value::from_safe_string(include_str!("templates/report.css").into()),
        script => Value::from_safe_string(include_str!("templates/report.js").into()),
    };

    let json = serde_json::to_string_pretty(report).map_err(|error| failed(&error))?;
    let mut files = vec![(JSON, json + "\n")];
    for (name, source) in TEMPLATES {
        let text = environment.render_named_str(name, source, &values).map_err(|error| failed(&error))?;
        files.push((name, text.replace(is_forbidden_in_xml, "\u{fffd}")));
    }
    Ok(files)
}

/// `anchors` counts the uses of each id, since two tools may have a finding with the same.
fn describe(entry: &Entry, anchors: &mut BTreeMap<String, usize>) -> Value {
    let Entry { record, origin, status, .. } = entry;
    let id = record.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let uses = *anchors.entry(id.clone()).and_modify(|uses| *uses += 1).or_insert(1);
    let standing = match record.outside_contract {
        Some(_) => "outside contract",
        None if record.is_ordinary() => "ordinary",
        None => "odd",
    };
    context! {
        standing,
        anchor => if uses == 1 { id } else { format!("{id}.{uses}") },
        label => status.label(),
        fails_the_run => status.fails_a_run(),
        // Reports of version 0.1.0 have none.
        headline => headline(record),
        what_happens => what_happens(record),
        caveats => caveats(record),
        native_verdict => native_verdict(record),
        native_results => record.evidence.native.as_ref().map(native_results),
        reference_verdict => record.reference.as_ref().map(reference_verdict),
        writeup => bug_report(record, &first_case(&origin.reproducer), &origin.tool, &origin.tool_version),
        ..Value::from_serialize(entry)
    }
}

/// No escape can spell these, and a tool's output may hold them as colour codes.
fn is_forbidden_in_xml(c: char) -> bool {
    c.is_ascii_control() && !matches!(c, '\n' | '\r' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}')
}
