import { counted, figure } from "../counted.ts";
import { type Content, html, type Markup } from "./html.ts";

// Small pieces that the sections share.

export const code = (text: string): Markup => html`<code>${text}</code>`;
export const commaSeparated = (items: readonly Markup[]): Content => items.map((item, at) => [at > 0 && ", ", item]);

export const codeList = (names: readonly string[]): Content => commaSeparated(names.map(code));
export const roleList = (names: readonly string[]): Content =>
  names.map((name) => html`<span class="role">${name}</span> `);

/** Lets a narrow cell break a name between its words. */
export function breakable(name: string): Content {
  return name.split(/(?<=[._])|(?=\()/).map((piece, at) => [at > 0 && html`<wbr>`, piece]);
}

/** A message that was written for a terminal, with what it has in backticks as code. */
export function prose(text: string): Content {
  return text.split(/`([^`]+)`/).map((piece, at) => (at % 2 === 1 ? code(piece) : piece));
}

/** Folded on a screen. It is a part of what is signed, so on paper it is open. */
export function printedFold(label: string, content: Content): Markup {
  return html`<details class="printed"><summary>${label}</summary>${content}</details>`;
}

/** Shows about `most` items, and folds the rest. A fold for just one or two would save nothing. */
export function firstThenFolded<Item>(
  items: readonly Item[],
  most: number,
  noun: string,
  show: (some: readonly Item[]) => Content,
): Content {
  if (items.length <= most + 2) return show(items);
  return [show(items.slice(0, most)), printedFold(counted(items.length - most, noun), show(items.slice(most)))];
}

export function namesLine(label: string, names: readonly string[]): Content {
  return names.length > 0 && html`<p class="aside">${label} ${codeList(names)}</p>`;
}

/** `(s)` in the label follows the count. */
export function tile(count: number, label: string, kind = ""): Markup {
  return html`<li class="${kind}"><b>${figure(count)}</b> ${label.replace("(s)", count === 1 ? "" : "s")}</li>`;
}

export function shorten(text: string, longest: number): string {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}
