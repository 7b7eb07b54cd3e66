import { base, session } from "./client";
import { description } from "./description";
import type { Call } from "./types";

/** Whether the daemon would let this user make a call. It says so itself, in its OpenAPI file. */
export function may(call: Call): boolean {
  const [method = "", path] = call.split(" ");
  const roles = description.get().paths[base + path]?.[method.toLowerCase()]?.["x-roles"];
  return roles?.includes(session.get()?.role ?? "") ?? false;
}
