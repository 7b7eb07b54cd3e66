import { description, type Schema } from "../../api/description";
import { t } from "../../language";

const nameOf = ({ $ref }: Schema) => $ref?.split("/").pop();

const resolved = (schema: Schema): Schema => description.get().components.schemas[nameOf(schema) ?? ""] ?? schema;

const valuesOf = ({ additionalProperties: values }: Schema) => (typeof values === "object" ? values : undefined);

function typeOf(schema: Schema): string {
  const values = valuesOf(schema);
  if (schema.items) return `${typeOf(schema.items)}[]`;
  if (values) return `{string: ${typeOf(values)}}`;
  if (schema.enum) return schema.enum.join(" | ");
  return nameOf(schema) ?? (schema.format === "date-time" ? schema.format : [schema.type ?? "any"].flat().join(" | "));
}

interface PropertyProps {
  name: string;
  schema: Schema;
  required?: boolean;
  where?: string;
  within?: Schema[];
}

export function Property({ name, schema, required, where, within }: PropertyProps) {
  const { minimum, maximum } = schema;
  const notes = [
    where,
    required && t("required"),
    schema.default !== undefined && t("by default {value}", { value: String(schema.default) }),
    minimum !== undefined && `≥ ${minimum}`,
    maximum !== undefined && `≤ ${maximum}`,
  ];
  return (
    <div className="property">
      <code>
        <b>{name}</b> {typeOf(schema)}
      </code>{" "}
      <small className="quiet">{notes.filter(Boolean).join(" · ")}</small>
      <div className="quiet">{schema.description}</div>
      <Shape schema={schema} within={within} />
    </div>
  );
}

/** The fields of an object, or of a list's items. `within` ends a schema that holds itself. */
export function Shape({ schema, within = [] }: { schema: Schema; within?: Schema[] }) {
  const object = resolved(schema.items ?? valuesOf(schema) ?? schema);
  if (within.includes(object)) return null;
  return Object.entries(object.properties ?? {}).map(([name, property]) => (
    <Property
      key={name}
      name={name}
      schema={property}
      required={object.required?.includes(name)}
      within={[...within, object]}
    />
  ));
}
