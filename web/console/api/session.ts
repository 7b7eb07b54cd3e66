import { setClock, zone } from "../language/times";
import { api, bodyOf, type Session, session } from "./client";
import { loadDescription } from "./description";
import { hasStatus } from "./problem";
import { queries } from "./queries";

export function adopt(current: Session) {
  zone.set(current.site.timezone);
  setClock(current.site.now);
  session.set(current);
}

/** Reads the session, which also brings the policy's zone and currency. */
export async function refreshSession(): Promise<null> {
  try {
    const current = await bodyOf(api.GET("/session"));
    if (current.site.version !== session.get()?.site.version) await loadDescription();
    adopt(current);
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;
  }
  return null;
}

export async function logIn(body: { name: string; password: string } | { token: string }) {
  const started = await bodyOf(api.POST("/session", { body }));
  await loadDescription();
  // What the last user read is not for this one.
  queries.removeQueries({ type: "inactive" });
  adopt(started);
}

export async function logOut() {
  await api.DELETE("/session");
  sessionStorage.clear();
  location.assign("/");
}

export const currency = () => session.get()?.site.currency ?? "USD";
