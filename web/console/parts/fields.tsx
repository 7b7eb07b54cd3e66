import { Checkbox, NativeSelect, Textarea, TextInput, Title } from "@mantine/core";
import { Fragment } from "react";
import { complaintAbout } from "../api/problem";
import { word } from "../language";

export interface Field<Name extends string = string> {
  name: Name;
  label: string;
  kind?: "number" | "password" | "datetime-local" | "lines" | "file" | "check";
  /** Values and their titles. */
  choices?: [string, string][];
  required?: boolean;
  hint?: string;
  example?: string;
  /** Its part of a row; by default all. */
  width?: "half" | "fifth";
  /** Starts a new part of the form, under this heading. */
  heading?: string;
}

/** Every value is text, as in an HTML form. A ticked box is "true". */
export type Values<Name extends string = string> = Record<Name, string>;

export const wordChoices = (values: readonly string[]) => values.map((value): [string, string] => [value, word(value)]);

export const nameChoices = (names: readonly string[]) => names.map((name): [string, string] => [name, name]);

export const optional = (text: string) => text.trim() || undefined;

export const optionalNumber = (text: string) => (text === "" ? undefined : Number(text));

export const listOf = (text: string) => text.split(/[\s,，]+/).filter(Boolean);

interface ControlProps {
  field: Field;
  value: string;
  error?: string;
  first: boolean;
  set: (value: string) => void;
}

function Control({ field, value, error, first, set }: ControlProps) {
  const { name, label, kind, choices, required, hint, example, width } = field;
  const wrapper = { label, required, error, description: hint, className: width };
  const input = {
    ...wrapper,
    name,
    value,
    placeholder: example,
    inputWrapperOrder: ["label" as const, "input" as const, "description" as const, "error" as const],
    "data-autofocus": first || undefined,
    onChange: (event: { target: { value: string } }) => set(event.target.value),
  };
  if (choices) return <NativeSelect {...input} data={choices.map(([value, label]) => ({ value, label }))} />;
  switch (kind) {
    case "check":
      return (
        <Checkbox {...wrapper} name={name} checked={value === "true"} onChange={(e) => set(String(e.target.checked))} />
      );
    case "lines":
      return <Textarea {...input} rows={4} spellCheck={false} classNames={{ input: "code" }} />;
    case "file":
      return <TextInput {...input} type="file" value={undefined} classNames={{ input: "file" }} />;
    default:
      return (
        <TextInput
          {...input}
          type={kind}
          step={kind === "number" ? "any" : undefined}
          autoComplete={kind === "password" ? "new-password" : "off"}
        />
      );
  }
}

interface FieldsProps<Name extends string> {
  fields: Field<Name>[];
  values: Values<Name>;
  error: unknown;
  onChange: (name: Name, value: string) => void;
}

export function Fields<Name extends string>({ fields, values, error, onChange }: FieldsProps<Name>) {
  return (
    <div className="fields">
      {fields.map((field, index) => (
        <Fragment key={field.name}>
          {field.heading && <Title order={3}>{field.heading}</Title>}
          <Control
            field={field}
            value={values[field.name]}
            error={complaintAbout(error, field.name)}
            first={index === 0}
            set={(value) => onChange(field.name, value)}
          />
        </Fragment>
      ))}
    </div>
  );
}
