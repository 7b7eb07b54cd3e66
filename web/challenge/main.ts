// Solves the page's challenge and sends the answer, or explains why it cannot.

import { prove } from "./work";

const ARGUMENT = "_tideweir";
// Named at random, or one tab could delete another's.
const PROBE = `tideweir_probe${Math.random()}=1`;
const ANSWERS = "tideweir_answers";
// One answer, and one more in case the address changed. A page that comes back after that would do so for ever.
const MOST_ANSWERS = 2;
const SOON_MS = 30_000;

function show(message: "working" | "cookies" | "stuck"): void {
  for (const section of Array.from(document.querySelectorAll("section"))) section.hidden = section.id !== message;
}

/** Counts this tab's answers that were each soon followed by another challenge. Throws if storage is blocked. */
function answersInARow(): number {
  const [count = 0, last = 0] = (sessionStorage.getItem(ANSWERS) ?? "").split(" ").map(Number);
  return Date.now() - last < SOON_MS ? count : 0;
}

function canRemember(): boolean {
  try {
    // biome-ignore-start lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
    document.cookie = `${PROBE}; SameSite=Lax`;
    const kept = document.cookie.includes(PROBE);
    document.cookie = `${PROBE}; SameSite=Lax; Max-Age=0`;
    // biome-ignore-end lint/suspicious/noDocumentCookie: as above
    sessionStorage.setItem(ANSWERS, sessionStorage.getItem(ANSWERS) ?? "");
    return kept;
  } catch {
    return false;
  }
}

/** Edits the query as text, because URLSearchParams would respell the site's own arguments. */
function withAnswer(answer: string): string {
  const query = location.search.replace(new RegExp(`[?&]${ARGUMENT}=[^&]*$`), "");
  return `${location.origin}${location.pathname}${query}${query ? "&" : "?"}${ARGUMENT}=${answer}${location.hash}`;
}

async function main(): Promise<void> {
  if (!canRemember()) return show("cookies");
  const answers = answersInARow();
  if (answers >= MOST_ANSWERS) {
    sessionStorage.removeItem(ANSWERS);
    return show("stuck");
  }
  show("working");
  const { ticket = "", count, bits } = document.body.dataset;
  const proof = await prove(ticket.slice(-40), Number(count), Number(bits), (share) => {
    document.querySelector("progress")?.setAttribute("value", String(share));
  });
  sessionStorage.setItem(ANSWERS, `${answers + 1} ${Date.now()}`);
  location.replace(withAnswer(ticket + proof));
}

main().catch(() => show("stuck"));
