/** Colours for the four kinds of text. Each is a few patterns, tried in order. */

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";

type Token = "comment" | "keyword" | "variableName" | "number" | "string" | "typeName" | "labelName" | "controlKeyword";
type Rules = readonly (readonly [RegExp, Token])[];

const NUMBER = /^-?(0x[\da-f]+|\d+(\.\d+)?(e[-+]?\d+)?)\b/i;
const STRING = /^"(\\.|[^"\\])*"?/;

const RULES = {
  assembly: [
    [/^(;|\/\/).*/, "comment"],
    [/^[\w.$]+:(?=\s|$)|^\.\w+/, "labelName"],
    [/^s_(c?branch|endpgm|setpc|swappc|call|barrier)\w*/i, "controlKeyword"],
    [/^((s|v|ds|t?buffer|image|global|flat|scratch)_\w+|exp\b)/i, "keyword"],
    [/^v(\d+\b|\[\d+(:\d+)?\])/i, "variableName"],
    [/^((s|ttmp)(\d+\b|\[\d+(:\d+)?\])|(vcc|exec)(_lo|_hi)?\b|(m0|scc|null)\b)/i, "typeName"],
    [NUMBER, "number"],
  ],
  ir: [
    [/^;.*/, "comment"],
    [/^b\d+\b/, "labelName"],
    [/^%\d+/, "variableName"],
    [/^(bool|word|wide|tuple(?= =))\b/, "typeName"],
    [/^(jump|branch|return|phi)\b/, "controlKeyword"],
    [/^(true|false)\b/, "number"],
    [NUMBER, "number"],
    [/^[a-z][\w.]*/i, "keyword"],
  ],
  spirv: [
    [/^Op(Label|Branch\w*|\w+Merge|Return\w*|Function|FunctionEnd|Phi)\b/, "controlKeyword"],
    [/^Op\w+/, "keyword"],
    [/^%\d+/, "variableName"],
    [/^%([uif]\d+_\w+|true|false)/, "number"],
    [/^%\w+/, "typeName"],
    [STRING, "string"],
    [NUMBER, "number"],
  ],
  json: [
    [/^\/\/.*/, "comment"],
    [/^"[^"]*"(?=\s*:)/, "keyword"],
    [STRING, "string"],
    [NUMBER, "number"],
  ],
} as const satisfies Record<string, Rules>;

export type Language = keyof typeof RULES;

const TOKENS = new Set(Object.values<Rules>(RULES).flatMap((rules) => rules.map(([, token]) => token)));
const colours = syntaxHighlighting(
  HighlightStyle.define(Array.from(TOKENS, (token) => ({ tag: tags[token], class: `token-${token}` }))),
);

export function highlighting(language: Language): Extension {
  const rules: Rules = RULES[language];
  const parser = StreamLanguage.define({
    token(stream): string | null {
      const found = rules.find(([pattern]) => stream.match(pattern));
      if (!found && !stream.match(/^[\w.]+|^\s+/)) stream.next();
      return found?.[1] ?? null;
    },
  });
  return [parser, colours];
}
