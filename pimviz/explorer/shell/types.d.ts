// What Python tells the page (see `view.py` and `answers.py`), and what a screen's script may do with it.

import type { App } from "./app.js";
import type { Panel } from "./panel.js";

/** Values that only Python knows the shape of. */
// biome-ignore lint/suspicious/noExplicitAny: the one escape from the type check
export type Data = any;

export type Selection = Record<string, Data>;
/** `app.load` gives the value that a handle stands for. */
export type Handle = string | number;
export type Span = [number, number];
export type Figure = { data: Data[]; layout: Data };

export interface Stage {
  name: string | null;
  kind: "dump" | "program" | "none";
  screens: Record<string, string>;
}

export interface Outline {
  name: string;
  stages: Stage[];
  stage: string | null;
  tabs: { name: string; title: string }[];
  screens: Record<string, { follows: string[]; scripted: string[] }>;
  keys: { name: string; chip: string | null; of_stage: boolean }[];
  dark: Record<string, string>;
  selection?: Selection;
  title?: string | null;
  note?: string | null;
  problem?: string | null;
  path?: string;
  chip?: string;
  reloadable?: boolean;
  examples?: [string, string][];
}

export interface Limit {
  refusal: string;
  members: Data[] | null;
  span: Span | null;
  counts: Record<string, number> | null;
  names: Record<string, string> | null;
}

export interface Zoom {
  key: string;
  whole: Span;
  least: number;
  axis: string;
  scale: number;
  wheel: boolean;
}

export interface Picture {
  name: string;
  figure: Handle;
  caption: Data;
  note: Data;
  zooms: Zoom[];
  least_height: number | null;
  cleared: Selection | null;
  leads: Record<string, Selection> | null;
  shift_key: string | null;
}

export interface View {
  headline: string;
  detail: Data;
  body: Data;
  inspector: Data;
  note: string;
  frame: Handle | null;
  figure: Handle | null;
  line: number | null;
  refused: Record<string, string>;
  shortcuts: { key: string; text: string; patch: Selection | null }[];
  data: Data;
  script_makes_frame: boolean;
  poll_seconds: number | null;
}

export interface Amendment {
  headline: string | null;
  detail: Data;
  inspector: Data;
  line: number | null;
  marks: Record<string, { data?: Data[]; shapes?: Data[]; annotations?: Data[] }>;
  arguments: Record<string, Data>;
}

export interface Context {
  limits: Record<string, Handle>;
  strip: Data;
  changes: string;
}

export interface Answer {
  view: View | null;
  error?: string | null;
  refused: Record<string, string>;
  context: Context;
  /** In a report: the keys that the view was made for, what amends it, and its Python. */
  matched?: string[];
  amendments?: Amendment[];
  code?: string;
}

/** A view on its way to the page. A script's `fill` may change any part; content may then hold elements too. */
export interface Draft extends View {
  /** By a picture's name. Replace a figure; never change it, since it is cached. */
  figures: Record<string, Figure>;
  slots: Record<string, HTMLElement>;
  /** The keys of the selection that are shown. A script adds those that it applies to a report's view. */
  shown: Set<string>;
  /** New values for the named literals of the report's copied Python. */
  arguments: Record<string, Data>;
  /** For a report's CSV: a frame's columns, or an array of rows. */
  makeFrame?: () => Data;
}

/** Where the pointer is, by the name of each axis under it, such as `x` and `y2`. */
export type Point = Record<string, number>;

export interface KeyBinding {
  /** As `KeyboardEvent.key` names them. */
  keys: string[];
  label?: string;
  text: string;
  action(event: KeyboardEvent): unknown;
}

export interface Script {
  keys?: KeyBinding[];
  /** Keys of the selection that choose a report's view ahead of the one that changed last. */
  overriding?: string[];
  fill?(draft: Draft): Promise<void> | void;
  /** Called once the view is in the page, and has its size. */
  drawn?(): void;
  /** The patch for a click in a picture; undefined leaves the click to the marks. */
  click?(picture: string, at: Point, event: MouseEvent): Selection | undefined | Promise<Selection | undefined>;
  /** Content to show beside the pointer, for marks that plotly's own hover label cannot know. */
  hover?(picture: string, at: Point): Data;
}

export interface Scripts {
  of(screen: string): Promise<{ mount(app: App, panel: Panel): Script } | null>;
  findValue(app: App, name: string, core?: number): Promise<Selection | null>;
  strip(app: App, context: Context, line: number | null): Promise<Data>;
}

/** The widget or the report. */
export interface Host {
  live: boolean;
  outline(): Promise<Outline>;
  view(screen: string, selection: Selection, overriding?: string[]): Promise<Answer>;
  value(handle: Handle): Promise<Data>;
  /** plotly.js, compressed. */
  plotly(): Promise<BlobPart>;
  /** What needs Python: see the widget's `_answer_*`. */
  request(name: string, args?: Record<string, Data>): Promise<Data>;
  publish(selection: Selection): void;
  shown(tab: string, headline: string): void;
}
