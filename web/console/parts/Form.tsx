import { Button, Group, Stack, Text } from "@mantine/core";
import { type ReactNode, useState } from "react";
import { complaintAbout, detailsOf } from "../api/problem";
import { useChange } from "../api/queries";
import { t } from "../language";
import { closeDialog } from "./Dialog";
import { type Field, Fields, type Values } from "./fields";
import { Failure } from "./states";

export interface FormProps<Name extends string, Outcome> {
  verb: string;
  about?: ReactNode;
  fields?: Field<Name>[] | ((values: Partial<Values>) => Field<Name>[]);
  initial?: Partial<Values<NoInfer<Name>>>;
  danger?: boolean;
  preview?: (values: Values<NoInfer<Name>>) => ReactNode;
  submit: (values: Values<NoInfer<Name>>, form: FormData) => Promise<Outcome>;
  /** What to show afterwards. With nothing, the dialog closes. */
  outcome?: (outcome: Outcome) => ReactNode;
}

/** The inside of a dialog that makes one change. */
export function Form<Name extends string, Outcome>(props: FormProps<Name, Outcome>) {
  const [typed, setTyped] = useState<Partial<Values>>(props.initial ?? {});
  const [outcome, setOutcome] = useState<ReactNode>();
  const fields = typeof props.fields === "function" ? props.fields(typed) : (props.fields ?? []);
  const values = Object.fromEntries(
    fields.map(({ name, choices }) => [name, typed[name] ?? choices?.[0]?.[0] ?? ""]),
  ) as Values<Name>;
  const change = useChange(async (form: FormData) => {
    const result = await props.submit(values, form);
    const shown = props.outcome?.(result);
    if (shown) setOutcome(shown);
    else closeDialog();
  });

  if (outcome) {
    return (
      <Stack>
        {outcome}
        <Button ml="auto" autoFocus onClick={closeDialog}>
          {t("Done")}
        </Button>
      </Stack>
    );
  }
  const shownInFields = fields.filter(({ name }) => complaintAbout(change.error, name)).length;
  const needsMore = shownInFields < Math.max(detailsOf(change.error).length, 1);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!change.isPending) change.mutate(new FormData(event.currentTarget));
      }}
    >
      <Stack>
        {props.about && (
          <Text component="div" size="sm">
            {props.about}
          </Text>
        )}
        {fields.length > 0 && (
          <Fields
            fields={fields}
            values={values}
            error={change.error}
            onChange={(name, value) => setTyped((before) => ({ ...before, [name]: value }))}
          />
        )}
        {props.preview && <div className="preview">{props.preview(values)}</div>}
        {change.error && needsMore && <Failure error={change.error} />}
        <Group justify="flex-end" gap="xs" className="verbs">
          <Button variant="default" onClick={closeDialog}>
            {t("Cancel")}
          </Button>
          <Button type="submit" color={props.danger ? "red" : undefined} loading={change.isPending}>
            {props.verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
