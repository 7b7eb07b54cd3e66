// The daemon's OpenAPI file, as far as the console reads it.

import { stored } from "../shell/stored";
import { base } from "./client";
import { Problem } from "./problem";

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: string[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

export interface Content {
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  summary: string;
  description?: string;
  tags?: string[];
  "x-roles"?: string[];
  parameters?: { name: string; in: string; description?: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses: Record<string, Content>;
}

interface Description {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

export const descriptionAddress = `${base}/openapi.json`;

export const description = stored<Description>({ paths: {}, components: { schemas: {} } });

export async function loadDescription() {
  const response = await fetch(descriptionAddress);
  if (!response.ok) throw await Problem.of(response);
  description.set(await response.json());
}
