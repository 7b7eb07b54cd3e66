// Solves the page's challenge and sends the answer, or explains why it cannot.

import { keepsCookies, provenTicket, showOnly, withAnswer } from "./site";

const ANSWERS = "tideweir_answers";
// One answer, and one more in case the address changed. A page that comes back after that would do so for ever.
const MOST_ANSWERS = 2;
const SOON_MS = 30_000;

const show: (message: "working" | "cookies" | "stuck") => void = showOnly;

/** Counts this tab's answers that were each soon followed by another challenge. Throws if storage is blocked. */
function answersInARow(): number {
  const [count = 0, last = 0] = (sessionStorage.getItem(ANSWERS) ?? "").split(" ").map(Number);
  return Date.now() - last < SOON_MS ? count : 0;
}

function canRemember(): boolean {
  try {
    sessionStorage.setItem(ANSWERS, sessionStorage.getItem(ANSWERS) ?? "");
    return keepsCookies();
  } catch {
    return false;
  }
}

async function main(): Promise<void> {
  if (!canRemember()) return show("cookies");
  const answers = answersInARow();
  if (answers >= MOST_ANSWERS) {
    sessionStorage.removeItem(ANSWERS);
    return show("stuck");
  }
  show("working");
  const answer = await provenTicket((share) => {
    document.querySelector("progress")?.setAttribute("value", String(share));
  });
  sessionStorage.setItem(ANSWERS, `${answers + 1} ${Date.now()}`);
  location.replace(withAnswer(answer));
}

main().catch(() => show("stuck"));
