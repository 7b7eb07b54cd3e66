import { Text, Title } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, bodyOf, byID } from "../../api/client";
import { hasStatus } from "../../api/problem";
import type { Item } from "../../api/types";
import { t } from "../../language";
import { dateAndMinute, instant, wallClock, zone } from "../../language/times";
import type { FormProps } from "../../parts/Form";
import { type Field, listOf, optional, optionalNumber, type Values } from "../../parts/fields";
import { Loading } from "../../parts/states";
import { LimitChanges } from "../routes/limits";

type Promo = Item<"/promos">;
type Typed = Partial<Values<keyof Promo>>;

const typedTime = (at?: string) => at && wallClock(at).slice(0, 16);

function promoOf(typed: Typed, old?: Promo): Promo {
  // A time that was not touched keeps its seconds.
  const timeOf = (end: "start" | "end") => {
    const wall = typed[end];
    return wall === typedTime(old?.[end])
      ? old?.[end]
      : wall && !Number.isNaN(Date.parse(wall))
        ? instant(wall)
        : undefined;
  };
  const routes = listOf(typed.routes ?? "");
  return {
    start: timeOf("start"),
    end: timeOf("end"),
    multiplier: Number(typed.multiplier),
    client_multiplier: optionalNumber(typed.client_multiplier ?? ""),
    routes: routes.length > 0 ? routes : undefined,
    cron: optional(typed.cron ?? ""),
    duration: optional(typed.duration ?? ""),
    lead_in: optional(typed.lead_in ?? ""),
    cool_down: optional(typed.cool_down ?? ""),
  };
}

function Preview({ promo, id }: { promo: Promo; id?: string }) {
  const [settled] = useDebouncedValue(JSON.stringify(promo), 300);
  const body: Promo = JSON.parse(settled);
  const complete = body.multiplier > 0 && Boolean(body.cron ? body.duration : body.start && body.end);
  const { data, error } = useQuery({
    queryKey: ["preview", id, settled],
    queryFn: () => bodyOf(api.POST("/promo-previews", { params: { query: { id } }, body })),
    enabled: complete,
    placeholderData: keepPreviousData,
  });
  if (!complete || error) {
    return (
      <Text size="sm" c={complete ? "red" : "dimmed"} role="status">
        {complete ? error?.message : t("Give the times and a multiplier to see the resulting limits.")}
      </Text>
    );
  }
  if (!data) return <Loading />;
  const changes = data.limits.map((after, i) => ({ route: after.name, before: data.before[i], after }));
  const runs = data.runs.slice(0, 4).map(({ start }) => dateAndMinute(start));
  return (
    <div>
      <Title order={3}>{t("Limits at {time}", { time: dateAndMinute(data.at) })}</Title>
      {body.cron && <small className="quiet">{t("Next runs: {times}", { times: runs.join(", ") })}</small>}
      <LimitChanges changes={changes} />
    </div>
  );
}

function fieldsOf(old?: Promo): Field<keyof Promo>[] {
  const width = "half";
  const id: Field<"id"> = { name: "id", label: t("Name"), required: true, example: "spring-sale" };
  return [
    ...(old ? [] : [id]),
    { name: "start", label: `${t("Start")} (${zone.get()})`, kind: "datetime-local", width },
    { name: "end", label: t("End"), kind: "datetime-local", width },
    {
      name: "multiplier",
      label: t("Multiplier"),
      hint: t("Expected traffic, as a multiple of the usual"),
      kind: "number",
      required: true,
      width,
    },
    {
      name: "client_multiplier",
      label: t("Multiplier for one client"),
      hint: t("By default the same, but at most 3"),
      kind: "number",
      width,
    },
    {
      name: "cron",
      label: t("Recurs"),
      hint: t("Five cron fields; start and end are then optional"),
      example: "0 20 * * FRI",
      width,
    },
    { name: "duration", label: t("Length of each run"), example: "1h", width },
    { name: "lead_in", label: t("Lead-in"), example: "10m", width },
    { name: "cool_down", label: t("Cool-down"), example: "20m", width },
    { name: "routes", label: t("Routes"), hint: t("By default all. A sensitive route is raised only if it is named") },
  ];
}

// The API replaces a promo of the same name, which someone who adds one does not mean.
async function refuseTakenName(id: string) {
  const taken = await api.GET("/promos/{id}", byID(id)).catch((error) => {
    if (!hasStatus(error, 404)) throw error;
  });
  if (taken) throw new Error(t("That name is taken."));
}

export function promoForm(old?: Promo): FormProps<keyof Promo, unknown> {
  return {
    verb: t("Save"),
    fields: fieldsOf(old),
    initial: old && {
      ...Object.fromEntries(Object.entries(old).map(([name, value]) => [name, String(value)])),
      start: typedTime(old.start),
      end: typedTime(old.end),
    },
    preview: (typed) => <Preview promo={promoOf(typed, old)} id={old?.id} />,
    async submit(typed) {
      const id = old?.id ?? typed.id.trim();
      if (!old) await refuseTakenName(id);
      return api.PUT("/promos/{id}", { ...byID(id), body: promoOf(typed, old) });
    },
  };
}
