/** Some bits of a V#, a T# or an S#. */
export interface DescriptorField {
  readonly word: number;
  readonly offset: number;
  readonly width: number;
}

export function fieldIn(words: ArrayLike<number>, { word, offset, width }: DescriptorField): number {
  return ((words[word] >>> offset) & (-1 >>> (32 - width))) >>> 0;
}

/** What a V# or a T# gives as one component of a result. The two reserved numbers act as `Zero`. */
export const enum Selector {
  Zero = 0,
  One = 1,
  X = 4,
  Y,
  Z,
  W,
}

/** The selectors of the four components, which a V# and a T# keep in the same place. */
export const DST_SEL: readonly DescriptorField[] = [0, 3, 6, 9].map((offset) => ({ word: 3, offset, width: 3 }));
