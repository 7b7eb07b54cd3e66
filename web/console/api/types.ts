import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

type PathsWith<Method extends string> = {
  [Path in keyof paths]: paths[Path] extends Record<Method, object> ? Path : never;
}[keyof paths];

type Method = "get" | "put" | "post" | "patch" | "delete";

/** An endpoint, such as "POST /keys". */
export type Call = { [M in Method]: `${Uppercase<M>} ${PathsWith<M>}` }[Method];

export type GetPath = PathsWith<"get">;

export type Params<Path extends GetPath> = paths[Path]["get"] extends { parameters: infer P } ? P : never;

export type Reply<Path extends GetPath> = paths[Path]["get"] extends {
  responses: { 200: { content: { "application/json": infer Body } } };
}
  ? Body
  : never;

type Query<Path extends GetPath> = Params<Path> extends { query?: infer Q } ? NonNullable<Q> : never;

type IsPaged<Path extends GetPath> = [Query<Path>] extends [never]
  ? false
  : "offset" extends keyof Query<Path>
    ? true
    : false;

/** The lists that the server pages. */
export type ListPath = { [Path in GetPath]: IsPaged<Path> extends true ? Path : never }[GetPath];

export type Item<Path extends ListPath> = Reply<Path> extends { items: (infer T)[] } ? T : never;
