import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "../../formats/messages.js";
import { type GraphEdge, type GraphNode, type GraphPart, NO_PC, type Point } from "../protocol.js";
import { compiler } from "./client.js";
import { Choice, Empty, Waiting } from "./controls.js";
import { hovered, inspection, isStale, openFile, pointer, project, selected } from "./state.js";
import { useAnswer } from "./useAnswer.js";

const EDGE_KINDS: Readonly<Record<GraphEdge["kind"], string>> = {
  jump: "jump",
  true: "if true",
  false: "if false",
  back: "back edge",
  merge: "to the merge",
};
const ZOOMS = [0.35, 0.5, 0.75, 1, 1.25];
const SMALLEST_FIT = 0.7;
const LINE_HEIGHT = 15;

/** A smooth line that bends towards each inner point. */
function pathOf([first, ...rest]: readonly Point[]): string {
  const curves = rest.slice(0, -1).map(({ x, y }, n) => {
    const end = n === rest.length - 2 ? rest[n + 1] : { x: (x + rest[n + 1].x) / 2, y: (y + rest[n + 1].y) / 2 };
    return `Q${x},${y} ${end.x},${end.y}`;
  });
  return `M${first.x},${first.y}${curves.join("") || `L${rest[0].x},${rest[0].y}`}`;
}

function moveFocus(event: KeyboardEvent): void {
  const node = event.currentTarget as SVGElement;
  const step = { ArrowDown: node.nextElementSibling, ArrowUp: node.previousElementSibling }[event.key];
  if (!(step instanceof SVGElement)) return;
  event.preventDefault();
  step.focus();
}

/** Dragging moves the picture. */
function pan({ buttons, movementX, movementY, currentTarget, pointerType }: PointerEvent): void {
  if (buttons === 1 && pointerType === "mouse")
    (currentTarget as Element).parentElement?.scrollBy(-movementX, -movementY);
}

function Block({
  node,
  isLit,
  isStop,
  pane,
}: {
  readonly node: GraphNode;
  readonly isLit: boolean;
  readonly isStop: boolean;
  readonly pane: string;
}): JSX.Element {
  const { x, y, width, height, block, role, lines, pcs, isStub } = node;
  const place = { pc: pcs[0] ?? NO_PC, from: pane };
  const select = (): void => {
    openFile.value = hovered.value = undefined;
    selected.value = place;
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: SVG has no button
    <g
      class={`block ${isLit ? "lit" : ""} ${isStub ? "stub" : ""}`}
      transform={`translate(${x} ${y})`}
      role="button"
      tabindex={isStop ? 0 : -1}
      aria-label={`block ${block} ${role}`}
      onFocus={select}
      onKeyDown={moveFocus}
      onMouseEnter={() => {
        hovered.value = place;
      }}
      onMouseLeave={() => {
        hovered.value = undefined;
      }}
    >
      <rect width={width} height={height} rx={6} />
      <text x={10} y={17} class="title">
        b{block}
        <tspan dx={12}>{role}</tspan>
      </text>
      {lines.map((line, n) => (
        <text key={n} x={10} y={17 + LINE_HEIGHT * (n + 1)}>
          {line}
        </text>
      ))}
    </g>
  );
}

function Drawing({
  graph,
  zoom,
  pane,
}: {
  readonly graph: GraphPart;
  readonly zoom: number | undefined;
  readonly pane: string;
}): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height, nodes, edges } = graph;
  const { pc, from } = pointer.value;
  const stop = nodes.find(({ pcs }) => pcs.includes(selected.value.pc)) ?? nodes[0];
  useLayoutEffect(
    () => scroller.current?.querySelector(".block")?.scrollIntoView({ block: "nearest", inline: "center" }),
    [graph, zoom],
  );
  useEffect(() => {
    if (from !== pane) scroller.current?.querySelector(".lit")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [pc, from, pane, graph]);
  const size =
    zoom === undefined
      ? { width: "100%", minWidth: `${width * SMALLEST_FIT}px`, maxWidth: `${width}px` }
      : { width: `${width * zoom}px` };
  return (
    <div class="drawing" ref={scroller} tabIndex={-1}>
      <svg viewBox={`0 0 ${width} ${height}`} style={size} onPointerMove={pan} aria-label="Control-flow graph">
        {Object.keys(EDGE_KINDS).map((kind) => (
          <marker
            key={kind}
            id={`${pane}-${kind}`}
            class={`edge-${kind}`}
            viewBox="0 0 8 8"
            refX={7}
            refY={4}
            markerWidth={5}
            markerHeight={5}
            orient="auto"
          >
            <path d="M0 0 8 4 0 8z" />
          </marker>
        ))}
        {edges.map(({ kind, points }, n) => (
          <path key={n} class={`edge edge-${kind}`} d={pathOf(points)} marker-end={`url(#${pane}-${kind})`} />
        ))}
        <g>
          {nodes.map((node, n) => (
            <Block key={n} node={node} pane={pane} isLit={node.pcs.includes(pc)} isStop={node === stop} />
          ))}
        </g>
      </svg>
    </div>
  );
}

function GraphPane({
  when,
  zoom,
}: {
  readonly when: "before" | "after";
  readonly zoom: number | undefined;
}): JSX.Element {
  const [wanted, setWanted] = useState<{ readonly part?: number }>({});
  const answer = useAnswer(
    (signal) =>
      isStale.value ? undefined : compiler.call(project.value, signal, "graph", when, wanted.part, selected.value.pc),
    [inspection.value, wanted],
  );
  const graph = answer.value;
  const { pc, from } = selected.value;
  useEffect(() => {
    const isElsewhere = graph && graph.parts > 1 && pc !== NO_PC && !graph.nodes.some(({ pcs }) => pcs.includes(pc));
    if (isElsewhere && from !== when) setWanted({});
  }, [pc]);
  const title = when === "before" ? "Before structurizing" : "After structurizing";
  return (
    <section class="pane" aria-label={title} aria-busy={answer.isPending}>
      <header>
        <h2>{title}</h2>
        {graph && <span class="quiet">{count(graph.blocks, "block")}</span>}
        {graph && graph.parts > 1 && (
          <Choice
            label="Part"
            hidesLabel
            value={graph.part}
            options={Array.from({ length: graph.parts }, (_, n) => [n, `part ${n + 1} of ${graph.parts}`])}
            onChange={(part) => setWanted({ part })}
          />
        )}
      </header>
      {graph ? <Drawing graph={graph} zoom={zoom} pane={when} /> : <Waiting answer={answer} doing="Laying out" />}
    </section>
  );
}

export function GraphView(): JSX.Element {
  const [zoom, setZoom] = useState<number>();
  if (!inspection.value?.module)
    return <Empty>{inspection.value ? "It doesn't compile, so there is no graph." : "Compiling…"}</Empty>;
  return (
    <div class="pane">
      <div class="columns">
        <GraphPane when="before" zoom={zoom} />
        <GraphPane when="after" zoom={zoom} />
      </div>
      <div class="bar legend">
        {Object.entries(EDGE_KINDS).map(([kind, text]) => (
          <span key={kind} class={`key edge-${kind}`}>
            {text}
          </span>
        ))}
        <span class="gap" />
        <Choice
          label="Zoom"
          value={zoom}
          options={[[undefined, "fit"], ...ZOOMS.map((value) => [value, `${100 * value}%`] as const)]}
          onChange={setZoom}
        />
      </div>
    </div>
  );
}
