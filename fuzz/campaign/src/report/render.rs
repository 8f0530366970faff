//! A report as HTML, Markdown, JSON and JUnit. Programs and tool output stay text in each: the templates escape
//! them in HTML and XML, and fence them in Markdown.

use minijinja::{Environment, context};
use shakedown_core::{Diagnostic, Result};
use shakedown_engine::generate::most_common;

use super::writeup::{code_block, code_span};
use super::{JSON, Report, Status};

/// The ending of each name selects how its template escapes.
const TEMPLATES: [(&str, &str); 3] = [
    ("report.html", include_str!("report.html.jinja")),
    ("report.md", include_str!("report.md.jinja")),
    ("junit.xml", include_str!("junit.xml.jinja")),
];
const PLOT_SIZE: (f64, f64) = (600.0, 140.0);

/// Each file's name and text.
pub fn render(report: &Report) -> Result<Vec<(&'static str, String)>> {
    let failed =
        |error: &dyn std::fmt::Display| Diagnostic::unplaced(format!("cannot write the report: {error}"));
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_keep_trailing_newline(true);
    environment.add_filter("code_span", |text: &str| code_span(text));
    environment.add_filter("code_block", |text: &str, language: &str| code_block(language, text));

    let health = &report.health;
    let diagnostics = most_common(&health.diagnostics);
    let longest = report.campaigns.iter().map(|campaign| campaign.seconds).fold(1.0, f64::max);
    let shares = [
        ("valid", health.valid),
        ("got through their passes", health.compiled),
        ("executed", health.executed),
    ];
    let values = context! {
        report,
        diagnostics,
        programs => report.campaigns.iter().map(|campaign| campaign.programs).sum::<u64>(),
        median_ops => health.median_ops(),
        shares => shares.map(|(what, count)| (what, format!("{:.1}", health.share(count)))),
        new => report.count(Status::New),
        known => report.count(Status::Known),
        fixed => report.count(Status::Fixed),
        plot => context! { size => PLOT_SIZE, path => plot(report, longest), seconds => longest.round() as u64 },
    };

    let json = serde_json::to_string_pretty(report).map_err(|error| failed(&error))?;
    let mut files = vec![(JSON, json + "\n")];
    for (name, source) in TEMPLATES {
        let text = environment.render_named_str(name, source, &values).map_err(|error| failed(&error))?;
        files.push((name, text.replace(is_forbidden_in_xml, "\u{fffd}")));
    }
    Ok(files)
}

/// The number of findings over `seconds`, as the steps of an SVG path.
fn plot(report: &Report, seconds: f64) -> String {
    let found = report.findings.iter().filter(|entry| entry.status != Status::Fixed);
    let mut times: Vec<f64> = found.map(|entry| entry.record.found_at).collect();
    times.sort_by(f64::total_cmp);
    let (width, height) = PLOT_SIZE;
    let step = |time: &f64| {
        format!(" H{:.1} v{:.2}", width * (time / seconds).clamp(0.0, 1.0), -height / times.len() as f64)
    };
    format!("M0,{height}{} H{width}", times.iter().map(step).collect::<String>())
}

/// No escape can spell these, and a tool's output may hold them as colour codes.
fn is_forbidden_in_xml(c: char) -> bool {
    c.is_ascii_control() && !matches!(c, '\n' | '\r' | '\t') || matches!(c, '\u{fffe}' | '\u{ffff}')
}
