import { figure } from "../counted.ts";
import { type Content, html, type Markup } from "./html.ts";

// Small pieces that the sections share.

export const code = (text: string): Markup => html`<code>${text}</code>`;
export const commaSeparated = (items: readonly Markup[]): Content => items.map((item, at) => [at > 0 && ", ", item]);

export function namesLine(label: string, names: readonly string[]): Content {
  return names.length > 0 && html`<p class="aside">${label} ${commaSeparated(names.map(code))}</p>`;
}

/** `(s)` in the label follows the count. */
export function tile(count: number, label: string, kind = ""): Markup {
  return html`<li class="${kind}"><b>${figure(count)}</b> ${label.replace("(s)", count === 1 ? "" : "s")}</li>`;
}

export function shorten(text: string, longest: number): string {
  const characters = [...text];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : text;
}
