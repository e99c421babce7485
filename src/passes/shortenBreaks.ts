import type { Fn } from "../ir/fn.js";
import { type Block, Graph, NO_BLOCK } from "../ir/graph.js";
import { NO_VALUE, Op, type Value } from "../ir/operations.js";
import { isPhiOf } from "./analyses/votes.js";

/**
 * The guest has no `break`, so its compiler sends the lanes that leave a loop on to the end of the body, with a flag.
 * A thread can leave at once, and then neither the flag nor the values that it doesn't need are merged on every trip:
 *
 *     body:  jump join                          body:  branch done -> join, header
 *     join:  flag = phi true, done        →     join:  jump exit
 *            branch flag -> exit, header
 *
 * It needs no new value, so it edits the function where it stands.
 */
export function shortenBreaks(fn: Fn): Fn | undefined {
  const { graph } = fn;
  let pairs: Int32Array | undefined;
  for (let header = 0 as Block; header < graph.size; header++) {
    const backEdge = graph.forwardCount(header);
    if (graph.predecessorCount(header) !== backEdge + 1) continue;
    // With several breaks, the block that takes over the branch is such a join too.
    for (let join = graph.predecessor(header, backEdge); graph.dominates(header, join); ) {
      const staying = onlyStayingEdge(fn, pairs ?? graph.pairs, header, join);
      if (staying < 0) break;
      pairs ??= graph.pairs.slice();
      moveBranch(fn, pairs, header, join, staying);
      join = graph.predecessor(join, staying);
    }
  }
  if (pairs === undefined) return undefined;
  fn.setGraph(new Graph(pairs));
  return fn;
}

/** The condition of a block's branch without its inversion, and whether the branch goes to `header` if that holds. */
function flagOf(fn: Fn, pairs: Int32Array, header: Block, join: Block): [flag: Value, staysIfSet: boolean] {
  const condition = fn.operand(fn.terminator(join), 0);
  const isFirst = pairs[2 * join] === header;
  return fn.op(condition) === Op.Invert ? [fn.operand(condition, 0), !isFirst] : [condition, isFirst];
}

/** Which predecessor of the join may go round again, if the others all leave and it just jumps there. Otherwise -1. */
function onlyStayingEdge(fn: Fn, pairs: Int32Array, header: Block, join: Block): number {
  const { graph } = fn;
  const end = fn.terminator(join);
  if (fn.op(end) !== Op.Branch || graph.closesCycle(join) || Math.max(pairs[2 * join], pairs[2 * join + 1]) <= join)
    return -1;
  const [flag, staysIfSet] = flagOf(fn, pairs, header, join);
  if (!isPhiOf(fn, flag, join)) return -1;
  for (let value = fn.body(join); value < end; value++) {
    if (!fn.isConstant(value) && fn.op(value) !== Op.Invert) return -1;
  }
  for (let phi = fn.first(header); fn.op(phi) === Op.Phi; phi++) {
    const next = fn.isPadding(phi) ? NO_VALUE : fn.operand(phi, graph.forwardCount(header));
    if (fn.block(next) === join && fn.op(next) !== Op.Phi) return -1;
  }
  let staying = -1;
  for (let index = 0; index < graph.predecessorCount(join); index++) {
    const operand = fn.operand(flag, index);
    if (fn.isConstant(operand) && fn.immediate(operand) !== Number(staysIfSet)) continue;
    if (staying >= 0) return -1;
    staying = index;
  }
  return staying >= 0 && pairs[2 * graph.predecessor(join, staying) + 1] === NO_BLOCK ? staying : -1;
}

function moveBranch(fn: Fn, pairs: Int32Array, header: Block, join: Block, staying: number): void {
  const backEdge = fn.graph.forwardCount(header);
  const body = fn.graph.predecessor(join, staying);
  const [flag, staysIfSet] = flagOf(fn, pairs, header, join);
  for (let phi = fn.first(header); fn.op(phi) === Op.Phi; phi++) {
    const next = fn.isPadding(phi) ? NO_VALUE : fn.operand(phi, backEdge);
    if (isPhiOf(fn, next, join)) fn.setOperand(phi, backEdge, fn.operand(next, staying));
  }
  pairs.set(staysIfSet ? [header, join] : [join, header], 2 * body);
  pairs.set([Math.max(pairs[2 * join], pairs[2 * join + 1]), NO_BLOCK], 2 * join);
  fn.setCondition(body, fn.operand(flag, staying));
  fn.setCondition(join, NO_VALUE);
}
