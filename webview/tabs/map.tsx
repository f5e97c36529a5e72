import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { PanelState } from "../../src/extension/panel/state";
import { count } from "../../src/text";
import { isWide, run, send, useStored } from "../host";
import { Diagram, focusNode } from "../map/diagram";
import { exportSvg } from "../map/export";
import { COLUMNS, fold, type Graph, graphOf, type MapNode, search, touchedBy } from "../map/graph";
import { layOut } from "../map/layout";
import { List, NodeLink } from "../map/list";
import { Link } from "../parts";
import { IconButton, SearchBox } from "../toolkit";
import type { Tab } from ".";

/** Past this many, endpoints start folded by path. */
const MAX_UNFOLDED = 60;
const ZOOM = { step: 1.2, least: 0.2, readable: 0.8, most: 3 };

export const map: Tab = { id: "map", title: "Map", isShown: ({ review }) => !!review, View: MapView };

function MapView({ state }: { state: PanelState }) {
  const { blueprint } = state.review!;
  const [query, setQuery] = useStored("map.query", "");
  const [isList, setIsList] = useStored("map.isList", !isWide);
  const whole = useMemo(() => graphOf(blueprint), [blueprint]);
  const graph = useMemo(() => search(whole, query), [whole, query]);
  return (
    <div class="map">
      <div class="toolbar">
        <SearchBox label="Search the map" value={query} onInput={setQuery} />
        <IconButton
          icon={isList ? "type-hierarchy-sub" : "list-flat"}
          label={isList ? "Show as Diagram" : "Show as List"}
          onClick={() => setIsList(!isList)}
        />
      </div>
      {graph.nodes.length === 0 ? (
        <p class="page muted" role="status">
          Nothing matches.
        </p>
      ) : isList ? (
        <div class="canvas">
          {!isWide && (
            <p class="page muted">
              The diagram is best seen <Link onClick={() => run("openWide")}>in an editor tab</Link>.
            </p>
          )}
          <List graph={graph} />
        </div>
      ) : (
        <Canvas graph={graph} />
      )}
    </div>
  );
}

function Canvas({ graph }: { graph: Graph }) {
  const [opened, setOpened] = useState<string[]>([]);
  const [selected, setSelected] = useState<string>();
  const [chosenZoom, setZoom] = useState<number>();
  const [room, setRoom] = useState(0);
  const canvas = useRef<HTMLDivElement>(null);
  const svg = useRef<SVGSVGElement>(null);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setRoom(canvas.current?.clientWidth ?? 0));
    observer.observe(canvas.current!);
    return () => observer.disconnect();
  }, []);

  const isLarge = graph.nodes.filter(({ kind }) => kind === "endpoint").length > MAX_UNFOLDED;
  const shown = useMemo(() => (isLarge ? fold(graph, (group) => opened.includes(group)) : graph), [graph, opened]);
  const layout = useMemo(() => layOut(shown), [shown]);
  const node = shown.nodes.find(({ id }) => id === selected);
  const lit = node && touchedBy(shown, [node.id]);
  const zoom = chosenZoom ?? Math.max(ZOOM.readable, Math.min(1, room / layout.width));
  const zoomBy = (factor: number): void => setZoom(Math.max(ZOOM.least, Math.min(ZOOM.most, zoom * factor)));
  const onWheel = (event: WheelEvent): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / 400));
  };
  const select = (next?: MapNode): void => {
    if (next?.isFolded) setOpened([...opened, next.group!]);
    else setSelected(next?.id === selected ? undefined : next?.id);
  };
  // The folded node is gone, and the focus would go with it.
  useLayoutEffect(() => {
    const first = opened.length > 0 && shown.nodes.find(({ group }) => group === opened.at(-1));
    if (first && document.activeElement === document.body) focusNode(svg.current!, first.id);
  }, [opened]);
  const unfoldAll = (): void => setOpened(opened.length > 0 ? [] : graph.nodes.flatMap(({ group }) => group ?? []));

  return (
    <>
      <div class="canvas" ref={canvas} onWheel={onWheel}>
        <Diagram layout={layout} zoom={zoom} selected={selected} lit={lit} onSelect={select} svgRef={svg} />
      </div>
      <div class="toolbar is-below">
        <p class="spacer" role="status">
          {node ? <Touches graph={graph} node={node} /> : <span class="muted">Select a node to see what it touches.</span>}
        </p>
        {isLarge && (
          <IconButton
            icon={opened.length > 0 ? "collapse-all" : "expand-all"}
            label={opened.length > 0 ? "Fold All" : "Unfold All"}
            onClick={unfoldAll}
          />
        )}
        <IconButton icon="zoom-out" label="Zoom Out" onClick={() => zoomBy(1 / ZOOM.step)} />
        <IconButton icon="zoom-in" label="Zoom In" onClick={() => zoomBy(ZOOM.step)} />
        <IconButton icon="screen-full" label="Fit to Width" onClick={() => setZoom(room / layout.width)} />
        <IconButton
          icon="desktop-download"
          label="Export as SVG"
          onClick={() => send({ type: "exportMap", svg: exportSvg(svg.current!) })}
        />
      </div>
    </>
  );
}

function Touches({ graph, node }: { graph: Graph; node: MapNode }) {
  const touched = touchedBy(graph, [node.id]);
  const others = graph.nodes.filter(({ id }) => id !== node.id && touched.has(id));
  const counts = ["endpoint", "schedule", "function"].flatMap((kind) => {
    const { length } = others.filter((other) => other.kind === kind);
    return length > 0 ? [count(length, kind)] : [];
  });
  const resources = others.filter(({ kind }) => COLUMNS[kind] === 2).map(({ label }) => label);
  return (
    <>
      <NodeLink node={node} /> touches {[...counts, ...resources].join(", ") || "nothing"}.
    </>
  );
}
