import createClient from "openapi-fetch";
import { stored } from "../shell/stored";
import { Problem } from "./problem";
import type { paths } from "./schema";
import type { Reply } from "./types";

export const base = "/api/v1";

export type Session = Reply<"/session">;

export const session = stored<Session | undefined>(undefined);

export const api = createClient<paths>({
  baseUrl: base,
  querySerializer: { array: { style: "form", explode: false } },
});

const csrfHeader = "X-CSRF-Token";

api.use({
  onRequest({ request }) {
    request.headers.set(csrfHeader, session.get()?.csrf_token ?? "");
  },
  async onResponse({ request, response }) {
    // A new password brings a new session. What was sent under the old one says nothing about it.
    if (response.status === 401 && request.headers.get(csrfHeader) === session.get()?.csrf_token)
      session.set(undefined);
    if (!response.ok) throw await Problem.of(response);
  },
});

/** The body of a reply. A refusal has been thrown by then. */
export const bodyOf = async <T>(reply: Promise<{ data?: T }>) => (await reply).data as T;

/** Sends text or a file as it is. */
export const raw = (content: string | FormDataEntryValue | null, type: string, headers: object = {}) => ({
  body: "",
  bodySerializer: () => content,
  headers: { "Content-Type": type, ...headers },
});

export const byID = (id: string) => ({ params: { path: { id } } });

/** The address of a download. */
export const fileAt = (path: keyof paths, query: Record<string, string> = {}) =>
  `${base}${path}?${new URLSearchParams(query)}`;
