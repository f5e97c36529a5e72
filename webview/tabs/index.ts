import type { FunctionComponent } from "preact";
import type { PanelState } from "../../src/extension/panel/state";
import { blueprint } from "./blueprint";
import { boundaries } from "./boundaries";
import { changes } from "./changes";
import { claude } from "./claude";
import { findings } from "./findings";
import { map } from "./map";
import { verify } from "./verify";

export interface Tab {
  /** What the extension passes to `panel.show`. */
  id: string;
  title: string;
  isShown(state: PanelState): boolean;
  badge?(state: PanelState): number;
  View: FunctionComponent<{ state: PanelState }>;
  /** Takes the place of Generate in the footer. */
  Action?: FunctionComponent<{ state: PanelState }>;
}

export const TABS: Tab[] = [blueprint, map, findings, verify, changes, boundaries, claude];
