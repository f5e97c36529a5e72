/** A comparison of the project with the monolith, while it runs and afterwards. */
import type { PanelState } from "../../src/extension/panel/state";
import type { ShownReport, VerificationState } from "../../src/extension/panel/verification";
import { count } from "../../src/text";
import { run, send } from "../host";
import { FaultNotice, Link, Notice } from "../parts";
import { Button, Icon, Spinner } from "../toolkit";
import { Agreed, Different, Unreached, Unstable } from "../verify/routes";
import type { Tab } from ".";

const TONES = { passed: "ok", incomplete: "warning", different: "error", invalid: "error" } as const;

export const verify: Tab = {
  id: "verify",
  title: "Verify",
  isShown: ({ review, verification }) => !!review && !!(verification.run ?? verification.fault ?? verification.report),
  badge: ({ verification }) => verification.report?.routes.filter(({ result }) => result === "different").length ?? 0,
  View: ({ state }) => {
    const { run: running, fault } = state.verification;
    // An earlier report must not be taken for the outcome of this run.
    const report = running || fault ? undefined : state.verification.report;
    return (
      <div class="page narrow">
        <div class="stack" role="status">
          {running && <Steps {...running} />}
          {fault && <FaultNotice fault={fault} />}
          {report && <Verdict report={report} state={state} />}
        </div>
        {report && (
          <>
            <Unstable report={report} />
            <Different report={report} blueprint={state.review!.blueprint} />
            <Unreached report={report} />
            <Agreed report={report} />
          </>
        )}
        {!running && (
          <p>
            <Link onClick={() => run("verifyWithNewCases")}>Verify with new cases</Link> ·{" "}
            <Link onClick={() => run("openVerifySettings")}>Settings</Link>
          </p>
        )}
      </div>
    );
  },
  Action: ({ state: { verification, isTrusted } }) =>
    verification.run ? (
      <Button disabled={verification.run.isCancelling} onClick={() => send({ type: "cancelVerify" })}>
        {verification.run.isCancelling ? "Cleaning up…" : "Cancel"}
      </Button>
    ) : (
      <Button isPrimary={verification.report?.isStale} disabled={!isTrusted} onClick={() => run("verify")}>
        Verify Again
      </Button>
    ),
};

const Steps = ({ steps }: NonNullable<VerificationState["run"]>) => (
  <ul class="stack">
    {steps.map((step, index) => (
      <li class="notice">
        <span>{index === steps.length - 1 ? <Spinner /> : <Icon name="check" tone="muted" />}</span>
        {step}
      </li>
    ))}
  </ul>
);

function Verdict({ report, state }: { report: ShownReport; state: PanelState }) {
  const { verdict, conclusion, finishedAt, isStale, cases, ignored } = report;
  const routes = report.routes.filter(({ route }) => route);
  const isOld = isStale || state.review!.isOutdated;
  const when = new Date(finishedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return (
    <>
      {isOld && (
        <Notice tone="warning">
          {isStale ? "The project has changed since this run." : "The project is out of date with the monolith or the blueprint."}
        </Notice>
      )}
      <Notice tone={isOld && verdict === "passed" ? "info" : TONES[verdict]}>
        <p>{conclusion}</p>
        <p class="muted">
          {routes.filter(({ reason }) => !reason).length} of {count(routes.length, "route")} reached · {count(cases, "case")} · {when}
        </p>
        {ignored.length > 0 && <p class="muted">Differences ignored in {ignored.join(", ")}.</p>}
      </Notice>
    </>
  );
}
