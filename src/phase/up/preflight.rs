//! The checks of `bringup check`, before anything is started on a host.

use super::Inspected;
use crate::diagnose::live;
use crate::finding::{Cause, Finding, Severity, Status};
use crate::phase::Run;
use crate::phase::conditions::is_master;
use crate::probe::survey::{Depth, Relevant, Scope, add_installer_checks};
use crate::wait::Tracker;

/// Returns those of a `wave` of the hosts that may be started. What `up` mends itself, or may pass, stops none.
pub async fn passed<'a, 'h>(
    run: &Run<'_>,
    mut wave: Vec<&'a Inspected<'h>>,
    all: &[Inspected<'_>],
) -> Vec<&'a Inspected<'h>> {
    if wave.is_empty() || all.iter().all(|inspected| inspected.dead.is_empty()) {
        return wave;
    }
    let hosts: Vec<String> = wave.iter().map(|inspected| inspected.host.name.to_string()).collect();
    let is_of_another_wave =
        |name: &String| !hosts.contains(name) && all.iter().any(|inspected| *inspected.host.name == **name);
    let mut masters = run.cluster.hosts.iter().filter(|host| is_master(host));
    let api_is_down =
        masters.all(|master| all.iter().any(|one| one.host.id == master.id && !one.dead.is_empty()));
    let relevant = if api_is_down { Relevant::None } else { Relevant::All };

    for mut finding in check(run, Scope { hosts: hosts.clone(), relevant, ..Scope::default() }).await {
        let cause = Cause::of(finding.id);
        let is_for_others = !finding.hosts.is_empty() && finding.hosts.iter().all(is_of_another_wave);
        if finding.severity == Severity::Info || cause == Some(Cause::RuntimeDown) || is_for_others {
            continue;
        }
        let blocks = finding.severity == Severity::Error && cause.is_some_and(Cause::needs_a_person);
        let names =
            |inspected: &Inspected<'_>| finding.hosts.iter().any(|name| **name == *inspected.host.name);
        let stopped: Vec<_> =
            wave.extract_if(.., |one| blocks && !one.dead.is_empty() && names(one)).collect();
        for Inspected { host, .. } in &stopped {
            run.ledger.record("up", &host.name, Status::Failed, format!("not started: {}", finding.id));
        }
        if !blocks || !all.iter().any(|one| !one.dead.is_empty() && names(one)) {
            finding.severity = Severity::Warning;
        }
        run.ledger.add(finding);
    }
    wave
}

async fn check(run: &Run<'_>, scope: Scope) -> Vec<Finding> {
    let (scope, mut findings) = (Scope { depth: Depth::Full, ..scope }, Vec::new());
    let checking = async |_: &Tracker<'_>| {
        let mut snapshot = run.survey(&scope).await;
        add_installer_checks(&mut snapshot.plan, run.cluster, run.inventory);
        findings = live::check(&snapshot, Vec::new()).findings;
        Ok("names, ports, clocks and resources were looked at".to_owned())
    };
    run.ledger.step("check", "", checking).await;
    findings
}
