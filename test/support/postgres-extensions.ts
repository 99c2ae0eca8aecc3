import { describePostgres, writePostgres } from "./postgres.ts";
export const describeWithPgvector = describePostgres;
export const writeWithPgvector = writePostgres;
