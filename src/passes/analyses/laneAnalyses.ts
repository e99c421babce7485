import type { Fn } from "../../ir/fn.js";
import { liveValues } from "../../ir/liveness.js";
import { Demand } from "./demand.js";
import { Predicates } from "./predicates.js";

/** The dearest analyses, which a function keeps until it is copied. */
export interface LaneAnalyses {
  readonly predicates: Predicates;
  demand?: Demand;
  /** Whether `eliminateMaskedSelects` has used them up. */
  isUnmasked?: boolean;
}

export function analysesOf(fn: Fn): LaneAnalyses {
  fn.analyses ??= { predicates: new Predicates(fn, liveValues(fn)), demand: undefined, isUnmasked: false };
  return fn.analyses as LaneAnalyses;
}

export function demandOf(fn: Fn): Demand {
  const analyses = analysesOf(fn);
  analyses.demand ??= new Demand(fn, liveValues(fn), analyses.predicates);
  return analyses.demand;
}
