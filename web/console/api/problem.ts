import type { Schemas } from "./types";

/** A refusal by the API, as RFC 9457 words it. */
export class Problem extends Error {
  readonly details: Schemas["ErrorDetail"][];

  constructor(
    readonly status: number,
    body: Schemas["ErrorModel"],
  ) {
    super(body.detail ?? body.title);
    this.details = body.errors ?? [];
  }

  static async of(response: Response): Promise<Problem> {
    // A proxy in between answers in HTML.
    const body = await response.json().catch(() => ({ title: `HTTP ${response.status}` }));
    return new Problem(response.status, body);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof Problem && error.status === status;

export const detailsOf = (error: unknown) => (error instanceof Problem ? error.details : []);

/** What the API said about one field of a request. */
export function complaintAbout(error: unknown, field: string): string | undefined {
  return detailsOf(error).find(({ location }) => location?.replace(/^(body|query|path)\./, "") === field)?.message;
}
