// What both pages need of the site and the browser: a URL to answer at, a proof of work, and cookies.

import { prove } from "./work";

const ARGUMENT = "_tideweir";
// Named at random, or one tab could delete another's.
const PROBE = `tideweir_probe${Math.random()}=1`;

export function keepsCookies(): boolean {
  try {
    // biome-ignore-start lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
    document.cookie = `${PROBE}; SameSite=Lax`;
    const kept = document.cookie.includes(PROBE);
    document.cookie = `${PROBE}; SameSite=Lax; Max-Age=0`;
    // biome-ignore-end lint/suspicious/noDocumentCookie: as above
    return kept;
  } catch {
    return false;
  }
}

/** This page's URL, with a new answer or none. URLSearchParams would respell the site's own arguments. */
export function withAnswer(answer?: string): string {
  const query = location.search.replace(new RegExp(`[?&]${ARGUMENT}=[^&]*$`), "");
  const argument = answer ? `${query ? "&" : "?"}${ARGUMENT}=${answer}` : "";
  return `${location.origin}${location.pathname}${query}${argument}${location.hash}`;
}

/** Returns the page's ticket, followed by its proof of work. */
export async function provenTicket(report: (share: number) => void = () => {}): Promise<string> {
  const { ticket = "", count, bits } = document.body.dataset;
  return ticket + (await prove(ticket.slice(-40), Number(count), Number(bits), report));
}

/** Shows one of the page's messages, and hides the others. */
export function showOnly(id: string): void {
  for (const section of Array.from(document.querySelectorAll("section"))) section.hidden = section.id !== id;
}
