//! What the top of a report says: which run this was, whether it can be trusted, and where the findings are.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use shakedown_engine::generate::most_common;
use shakedown_engine::oracle::Kind;

use super::{Report, Status};
use crate::store::Summary;
use crate::target::tool_identity;

/// Below these percentages of all programs, a lack of findings says little.
const LEAST_VALID: f64 = 50.0;
const LEAST_COMPILED: f64 = 30.0;
const LEAST_EXECUTED: f64 = 10.0;

#[derive(Serialize)]
pub struct Overview {
    pub run: Run,
    earlier: Option<Run>,
    references: BTreeSet<String>,
    programs: u64,
    shares: [Share; 3],
    warnings: Vec<String>,
    /// The columns of `passes`.
    kinds: Vec<&'static str>,
    passes: Vec<Row>,
}

#[derive(Serialize)]
pub struct Run {
    pub tools: BTreeSet<String>,
    versions: BTreeSet<String>,
    date: Option<String>,
    duration: String,
}

#[derive(Serialize)]
struct Share {
    name: &'static str,
    percent: String,
    is_poor: bool,
}

/// The findings of one pass that are not fixed.
#[derive(Serialize)]
struct Row {
    pass: String,
    cells: Vec<Cell>,
}

#[derive(Clone, Default, Serialize)]
struct Cell {
    open: usize,
    /// Those among them that fail the run.
    failing: usize,
}

impl Overview {
    pub fn of(report: &Report) -> Self {
        let health = &report.health;
        let share = |name, count, least| {
            let percent = health.share(count);
            Share { name, percent: format!("{percent:.0}"), is_poor: percent < least }
        };
        let shares = [
            share("valid", health.valid, LEAST_VALID),
            share("compiled", health.compiled, LEAST_COMPILED),
            share("executed", health.executed, LEAST_EXECUTED),
        ];
        let open = || report.findings.iter().filter(|entry| entry.status != Status::Fixed);
        let kinds = Vec::from_iter(BTreeSet::from_iter(open().map(|entry| entry.record.cause.kind)));
        let mut passes = BTreeMap::new();
        for entry in open() {
            let cause = &entry.record.cause;
            let cells =
                passes.entry(cause.pass.clone()).or_insert_with(|| vec![Cell::default(); kinds.len()]);
            let cell = &mut cells[kinds.partition_point(|&kind| kind < cause.kind)];
            cell.open += 1;
            cell.failing += usize::from(entry.status.fails_a_run());
        }
        let mut passes: Vec<Row> = passes.into_iter().map(|(pass, cells)| Row { pass, cells }).collect();
        passes.sort_by_key(|row| {
            std::cmp::Reverse(row.cells.iter().fold((0, 0), |(a, b), cell| (a + cell.failing, b + cell.open)))
        });
        let references = report.findings.iter().filter_map(|entry| entry.record.reference.as_ref());
        Self {
            run: Run::of(&report.campaigns),
            earlier: (!report.earlier.is_empty()).then(|| Run::of(&report.earlier)),
            references: references.map(|reference| reference.tool.clone()).collect(),
            programs: report.campaigns.iter().map(|campaign| campaign.programs).sum(),
            warnings: warnings(report, &shares),
            shares,
            kinds: kinds.into_iter().map(Kind::name).collect(),
            passes,
        }
    }
}

fn warnings(report: &Report, [valid, compiled, executed]: &[Share; 3]) -> Vec<String> {
    let (health, mut warnings) = (&report.health, Vec::new());
    let diagnostic = most_common(&health.diagnostics).into_iter().next();
    let cause =
        diagnostic.map(|(message, _)| format!(" The most common diagnostic: {message}")).unwrap_or_default();
    if health.programs() == 0 {
        warnings.push("No program ran, so nothing was tested.".into());
    } else if health.compiled == 0 {
        warnings.push(format!("No program got through its passes, so no output was tested.{cause}"));
    } else if valid.is_poor {
        warnings.push(format!("Only {}% of the programs were valid.{cause}", valid.percent));
    } else if compiled.is_poor {
        warnings.push(format!("Only {}% of the programs got through their passes.{cause}", compiled.percent));
    } else if executed.is_poor {
        warnings.push(format!(
            "Only {}% of the programs were executed, so wrong code may go unseen.",
            executed.percent
        ));
    }
    let tools =
        |campaigns: &[Summary]| BTreeSet::from_iter(campaigns.iter().map(|it| tool_identity(&it.tool)));
    if !report.earlier.is_empty() && tools(&report.earlier).is_disjoint(&tools(&report.campaigns)) {
        warnings.push("The earlier report is on another tool, so no finding was compared with it.".into());
    }
    if !report.damaged.is_empty() {
        warnings
            .push(format!("Findings that could not be read, and are left out: {}.", report.damaged.len()));
    }
    warnings
}

impl Run {
    fn of(campaigns: &[Summary]) -> Self {
        let versions = campaigns.iter().map(|campaign| campaign.tool_version.clone());
        let seconds = duration(campaigns.iter().map(|campaign| campaign.seconds).sum());
        Self {
            tools: campaigns.iter().map(|campaign| campaign.tool.clone()).collect(),
            versions: versions.filter(|version| !version.is_empty()).collect(),
            date: campaigns.iter().filter_map(|campaign| campaign.started).max().map(date),
            duration: match campaigns.len() {
                1 => seconds,
                count => format!("{seconds} in {count} campaigns"),
            },
        }
    }
}

/// To the minute, from seconds since 1970.
fn date(seconds: u32) -> String {
    let time =
        humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()));
    format!("{:.16} UTC", time.to_string().replace('T', " "))
}

pub fn duration(seconds: f64) -> String {
    humantime::format_duration(Duration::from_secs(seconds.round() as u64)).to_string()
}
