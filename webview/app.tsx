import type { PanelState } from "../src/extension/panel/state";
import { run, useFocus, useHostState, useStored } from "./host";
import { FaultNotice, Link } from "./parts";
import { TABS } from "./tabs";
import { Button, IconButton, Spinner, Tabs } from "./toolkit";

export function App() {
  const state = useHostState();
  if (!state) return null;
  if (state.loading && !state.review) return <Loading message={state.loading} />;
  return (
    <>
      {state.fault && (
        <div class="banner" role="alert">
          <FaultNotice fault={state.fault} />
        </div>
      )}
      {TABS.some((tab) => tab.isShown(state)) ? <Views state={state} /> : !state.fault && <Welcome />}
    </>
  );
}

function Views({ state }: { state: PanelState }) {
  const [wanted, select] = useStored("tab", "");
  useFocus("tab", state, ({ tab }) => select(tab));
  const tabs = TABS.filter((tab) => tab.isShown(state));
  const { id, View, Action = Generate } = tabs.find((tab) => tab.id === wanted) ?? tabs[0]!;
  const { undo, redo } = state.history;
  return (
    <>
      <Tabs
        key={state.review?.blueprint.name}
        tabs={tabs.map((tab) => ({ ...tab, badge: tab.badge?.(state) }))}
        active={id}
        onSelect={select}
      >
        <View state={state} />
      </Tabs>
      <footer>
        <Action state={state} />
        <span class="spacer" />
        <IconButton icon="discard" label={undo ? `Undo: ${undo}` : "Undo"} disabled={!undo} onClick={() => run("undo")} />
        <IconButton icon="redo" label={redo ? `Redo: ${redo}` : "Redo"} disabled={!redo} onClick={() => run("redo")} />
      </footer>
    </>
  );
}

function Generate({ state: { review, fault } }: { state: PanelState }) {
  if (!review) return <Button onClick={() => run("migrate")}>Migrate to SAM</Button>;
  const { isGenerated, isOutdated, out } = review;
  return (
    <>
      <Button isPrimary={!isGenerated || isOutdated} disabled={!!fault} onClick={() => run("generate")}>
        {isGenerated ? "Generate Again" : "Generate"}
      </Button>
      <span class="muted clipped" title={out}>
        {isGenerated ? (isOutdated ? "Out of date" : "Up to date") : `into ${out}`}
      </span>
    </>
  );
}

const Loading = ({ message }: { message: string }) => (
  <div class="page row" role="status">
    <Spinner /> {message}…
  </div>
);

const Welcome = () => (
  <div class="page welcome">
    <p>Move an Express, Flask or FastAPI app to AWS Lambda, as a SAM project that answers as the app does.</p>
    <Button isPrimary onClick={() => run("migrate")}>
      Migrate to SAM
    </Button>
    <p>You review a blueprint first. Nothing is written until you press Generate, and none of your code is run.</p>
    <p>
      New here? <Link onClick={() => run("openWalkthrough")}>Take the walkthrough</Link>. Have a SAM project already?{" "}
      <Link onClick={() => run("check")}>Check it</Link>.
    </p>
  </div>
);
