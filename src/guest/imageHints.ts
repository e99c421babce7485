/** What a user says of a shader's images where there is no launch to read their T#s from. */

import { InputError } from "../isa/errors.js";
import { DIMENSIONS } from "../isa/image.js";
import { ImageType } from "./imageDescriptor.js";
import { type TexelFormat, texelFormats } from "./texelFormats.js";

export interface ImageHint {
  readonly type?: ImageType;
  /** AMD's name. */
  readonly format?: string;
}

/** By slot. */
export type ImageHints = Readonly<Partial<Record<number, ImageHint>>>;

export function formatNamed(name: string): TexelFormat | undefined {
  return [...texelFormats().values()].find((format) => format.name === name);
}

/** A type, a format or both, such as `3D,8_8_8_8_UINT`. */
function parseImageHint(text: string): ImageHint {
  const parts = text
    .toUpperCase()
    .split(",")
    .map((part): ImageHint => {
      const dimension = DIMENSIONS.findIndex(({ name }) => name === part);
      if (dimension >= 0) return { type: ImageType.Line + dimension };
      if (formatNamed(part)) return { format: part };
      const types = DIMENSIONS.map(({ name }) => name).join(", ");
      throw new InputError(`"${part}" is neither a type of image (${types}) nor a format such as 8_8_8_8_UINT`);
    });
  return Object.assign({}, ...parts);
}

export function parseImageHints(bySlot: Readonly<Record<number, string>>): ImageHints {
  return Object.fromEntries(Object.entries(bySlot).map(([slot, text]) => [slot, parseImageHint(text)]));
}
