import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, bodyOf, raw } from "../../api/client";
import { hasStatus } from "../../api/problem";
import { t } from "../../language";

export interface Source {
  version: number;
  text: string;
}

export const yamlBody = (text: string, headers?: object) => raw(text, "application/yaml", headers);

/** With this, the daemon refuses a change unless that version is still in force. */
export const replacing = (version: number) => ({ "If-Match": `"${version}"` });

/** A version as it was written; by default the one in force. */
export function useSource(version?: number) {
  return useQuery({
    queryKey: ["policy", version],
    refetchInterval: version ? false : 5000,
    async queryFn(): Promise<Source> {
      const headers = { Accept: "application/yaml" };
      const { data, response } = await api.GET("/policy", { params: { query: { version } }, headers, parseAs: "text" });
      return { version: Number(response.headers.get("ETag")?.match(/\d+/)), text: data ?? "" };
    },
  });
}

export function useCheck(text: string) {
  return useQuery({
    queryKey: ["check", text],
    queryFn: async () => ({ text, ...(await bodyOf(api.POST("/policy/check", yamlBody(text)))) }),
    placeholderData: keepPreviousData,
    refetchInterval: false,
    gcTime: 0,
  });
}

export function explainConflict(error: unknown): never {
  throw hasStatus(error, 412)
    ? new Error(t("Someone else has changed the policy in the meantime. Nothing was applied."))
    : error;
}
