import type { Level } from "./access.ts";
import { html, type Markup } from "./html.ts";

const MEANINGS: Record<Level, string> = {
  public: "read as stored",
  indirect: "a view or computed column may give any part of it",
  masked: "read in part, or as a stand-in",
  summarised: "real, for groups of people only",
  hidden: "nothing of the value is read",
  "no access": "the role cannot query the table",
};

/** The style sheet gives each level a shape as well as a colour. */
export function levelWord(level: Level): Markup {
  return html`<span class="level ${level.replace(" ", "-")}"><span>${level}</span></span>`;
}

export function legendOf(levels: readonly Level[]): Markup {
  return html`<ul class="legend">${levels.map((level) => html`<li>${levelWord(level)}: ${MEANINGS[level]}</li>`)}</ul>`;
}
