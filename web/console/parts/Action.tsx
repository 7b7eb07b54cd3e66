import { Button } from "@mantine/core";
import { may } from "../api/roles";
import type { Call } from "../api/types";
import { openDialog } from "./Dialog";
import { Form, type FormProps } from "./Form";

const looks = {
  main: { variant: "filled", size: "xs" },
  plain: { variant: "default", size: "xs" },
  row: { variant: "subtle", size: "compact-xs" },
};

export type Look = keyof typeof looks;

interface ActionProps<Name extends string, Outcome> extends Omit<FormProps<Name, Outcome>, "verb"> {
  /** The button is there only for a role that may make this call. */
  call: Call;
  label: string;
  title?: string;
  verb?: string;
  look?: Look;
  wide?: boolean;
}

/** A button that asks before it makes a change. */
export function Action<const Name extends string, Outcome>(props: ActionProps<Name, Outcome>) {
  const { call, label, title = label, verb = label, look = "plain", wide, ...form } = props;
  if (!may(call)) return null;
  return (
    <Button
      {...looks[look]}
      color={form.danger ? "red" : undefined}
      aria-haspopup="dialog"
      onClick={() => openDialog({ title, wide, content: <Form verb={verb} {...form} /> })}
    >
      {label}
    </Button>
  );
}
