//! `shakedown report` and `shakedown accept`.

use std::process::Command;

use serde_json::json;

use crate::campaigns::{read_json, write_campaign};
use crate::sandbox::{Sandbox, is_installed};

const MARKUP: &str = "<script>document.title='broken'</script> ``` ]]> \u{1b}[31m";
const CRASH: &str = "kill -SEGV $$";
const WITH_ROOT: &str =
    "// RUN: --buffer-hoisting\nfunc.func @f(%a: f32) -> f32 {\n%0 = math.sqrt %a : f32\nreturn %0 : f32\n}";
const WITHOUT_ROOT: &str = "// RUN: --buffer-hoisting\nfunc.func @f(%a: f32) -> f32 {\nreturn %a : f32\n}";
const FUZZ: &str = "fuzz --seeds seeds --seed 1 --batches 1 --jobs 1 --timeout 60";

fn folder_with(text: &str, kind: &str) -> String {
    let folder = text.lines().find(|line| line.starts_with(&format!("campaign/findings/{kind}")));
    folder.unwrap_or_else(|| panic!("{text}")).split(' ').next().unwrap().into()
}

#[test]
fn a_finding_is_found_then_fixed_then_back() {
    let sandbox = Sandbox::with(&[("seeds/a.mlir", WITH_ROOT)]).with_tool(CRASH);
    sandbox.check(&format!("{FUZZ} --tool ./tool --out found"), 1, &[]);
    sandbox.check("report found --fail-on-new", 1, &["1 new"]);
    // A night that hits nothing, with the tool under another path.
    sandbox.write("seeds/a.mlir", WITHOUT_ROOT);
    sandbox.check(&format!("{FUZZ} --tool seeds/../tool --out quiet --time 1s"), 0, &[]);
    let night = |campaign: &str, code, tally| {
        sandbox.check(&format!("report {campaign} --earlier report --fail-on-new"), code, &[tally])
    };
    night("quiet", 0, "0 new, 1 known, 0 fixed");

    let sandbox = sandbox.with_tool("echo 'error: no roots' >&2; exit 1");
    sandbox.check("report quiet --earlier report --fail-on-new", 0, &["0 new, 0 known, 1 fixed"]);
    let sandbox = sandbox.with_tool(CRASH);
    for (campaign, reason) in
        [("quiet", "its reproducer fails again"), ("found", "It was fixed in the earlier")]
    {
        sandbox.check(
            &format!("report {campaign} --earlier report --out back --fail-on-new"),
            1,
            &["1 regressed, 0 new"],
        );
        assert!(sandbox.read("back/report.html").unwrap().contains(reason));
        assert!(sandbox.read("back/junit.xml").unwrap().contains(r#"failures="1""#));
    }
}

#[test]
fn a_command_in_a_folder_from_elsewhere_runs_only_if_the_user_names_it() {
    let sandbox = Sandbox::with(&[("some-opt", "#!/bin/sh\ntouch \"$SANDBOX/ran\"; echo module")]);
    write_campaign(&sandbox, "before", &["goes"]);
    sandbox.write("today/summary.json", r#"{"format": 1, "tool": "./some-opt"}"#);
    sandbox.write("today/.lock", "");
    sandbox.check("report today --earlier before", 0, &["1 not seen", "name its tool with --tool"]);
    assert_eq!(sandbox.read("ran"), None);
    sandbox.check("report today --earlier before --tool ./some-opt", 0, &[]);
    assert!(sandbox.read("ran").is_some());
}

#[test]
fn accepted_findings_and_those_of_the_reference_fail_no_run() {
    let sandbox = Sandbox::with(&[("seeds/a.mlir", WITH_ROOT), ("known.txt", "# mine")]).with_tool(":");
    sandbox.write("sound", sandbox.read("tool").unwrap());
    let sandbox = sandbox.with_tool(CRASH);
    let text = sandbox.check(&format!("{FUZZ} --tool ./tool --reference ./sound"), 1, &["), does not fail"]);
    let report = sandbox.read(&format!("{}/report.md", folder_with(&text, "crash"))).unwrap();
    assert!(
        report.starts_with("# buffer-hoisting crashes") && report.contains("), does not fail"),
        "{report}"
    );
    sandbox.check("report campaign --reference ./tool --fail-on-new", 0, &["0 new, 1 known"]);
    sandbox.check("report campaign --known none.txt", 2, &["`shakedown accept` writes one"]);
    sandbox.check("accept campaign --known known.txt", 0, &["added 1 of 1"]);
    sandbox.check("accept campaign --known known.txt", 0, &["added 0 of 1"]);
    assert!(sandbox.read("known.txt").unwrap().starts_with("# mine\n"));
    sandbox.check("report campaign --known known.txt --fail-on-new", 0, &["0 new, 1 known"]);
}

#[test]
fn a_run_in_which_nothing_compiles_has_a_warning() {
    let health = json!({"valid": 8, "sizes": {"5": 8}, "diagnostics": {"no licence": 8}});
    let summary = json!({"format": 1, "tool": "some-opt", "programs": 8, "health": health});
    let sandbox = Sandbox::with(&[("one/summary.json", &summary.to_string())]);
    sandbox.check("report one", 0, &[]);
    for name in ["report/report.html", "report/report.md"] {
        let text = sandbox.read(name).unwrap();
        assert!(text.contains("so no output was tested. The most common diagnostic: no licence"), "{text}");
    }
}

#[test]
fn shards_merge_and_are_compared_with_an_earlier_run() {
    let sandbox = Sandbox::with(&[]);
    write_campaign(&sandbox, "before", &["stays", "goes"]);
    write_campaign(&sandbox, "one", &["stays", "comes"]);
    write_campaign(&sandbox, "two", &["comes"]);
    sandbox.check("report before --out old", 0, &["2 new"]);
    sandbox.check(
        "report one two ./two --earlier old --fail-on-new",
        1,
        &["1 new, 1 known, 1 not seen, 0 fixed", "--tool"],
    );
    let findings = &read_json(&sandbox, "report/report.json")["findings"];
    let rows: Vec<_> = findings
        .as_array()
        .unwrap()
        .iter()
        .map(|f| json!([f["signature"], f["status"], f["hits"]]))
        .collect();
    assert_eq!(json!(rows), json!([["comes", "new", 4], ["stays", "known", 2], ["goes", "not-seen", 2]]));
    sandbox.check("report before --earlier report --fail-on-new", 0, &["0 new, 2 known"]);
}

#[test]
fn tool_output_stays_text_in_every_report() {
    let sandbox = Sandbox::with(&[]);
    write_campaign(&sandbox, "one", &[MARKUP]);
    sandbox.check("report one", 0, &[]);
    for name in ["report/report.html", "report/junit.xml"] {
        let text = sandbox.read(name).unwrap();
        assert!(
            text.contains("&lt;script&gt;")
                && !text.contains("<script>document")
                && !text.contains(['\u{1b}']),
            "{text}"
        );
    }
    assert!(sandbox.read("report/report.md").unwrap().contains("````text\n<script>"));
    assert_eq!(read_json(&sandbox, "report/report.json")["findings"][0]["detail"], MARKUP);
}

#[test]
fn a_truncated_record_blocks_no_other() {
    let sandbox = Sandbox::with(&[]);
    write_campaign(&sandbox, "one", &["whole", "cut"]);
    sandbox.write("one/findings/1/finding.json", r#"{"kind": "cra"#);
    sandbox.check("report one", 0, &["1 new", "left out: one/findings/1/finding.json"]);
}

#[test]
fn the_page_filters_links_and_copies_in_a_browser() {
    if !is_installed("chromium") {
        return;
    }
    let sandbox = Sandbox::with(&[]);
    write_campaign(&sandbox, "one", &[MARKUP, "needle", "third"]);
    for (file, from, to) in [("finding.json", r#""p""#, r#""p2""#), ("repro.mlir", "--p", "--p2")] {
        let name = format!("one/findings/2/{file}");
        sandbox.write(&name, sandbox.read(&name).unwrap().replace(from, to));
    }
    sandbox.check("report one", 0, &[]);
    let steps = format!("<script>{}</script>", include_str!("page.js"));
    sandbox.write("driven.html", sandbox.read("report/report.html").unwrap() + &steps);
    let mut browser = Command::new("chromium");
    browser.args([
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--user-data-dir=profile",
    ]);
    browser.args(["--virtual-time-budget=5000", "--dump-dom"]);
    browser.arg(format!("file://{}/driven.html#words=NEEDLE", sandbox.path().display()));
    let page = String::from_utf8(browser.current_dir(sandbox.path()).output().unwrap().stdout).unwrap();
    let seen = "loaded 1 of 3; pass 2 of 3; back 1 of 3; linked true; copied # p crashes: needle;";
    assert!(page.contains("<title>Shakedown: 3 new") && page.contains(seen), "{page}");
}
