import type { Fault, Jobs } from "./types.ts";

export class ApiError extends Error {
  readonly fault: Fault;
  /** 0 if the server could not be reached. */
  readonly status: number;

  constructor(fault: Fault, status: number) {
    super(fault.message);
    this.fault = fault;
    this.status = status;
  }
}

export function faultOf(error: unknown): Fault {
  return error instanceof ApiError ? error.fault : { message: String(error) };
}

export function address(route: string, query: Record<string, string> = {}): string {
  const search = new URLSearchParams(query).toString();
  return `/api/${route}${search && `?${search}`}`;
}

const UNREACHABLE = {
  message: "the editor's server does not answer",
  hint: "start 'ducksoup serve' again; unsaved changes are kept in this browser",
};

export async function send<T>(method: string, url: string, body?: object): Promise<T> {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(url, { method, body: content }).catch(() => {
    throw new ApiError(UNREACHABLE, 0);
  });
  const result = await response.json();
  if (result.error?.message) throw new ApiError(result.error, response.status);
  return result;
}

export function get<T>(route: string, query?: Record<string, string>): Promise<T> {
  return send("GET", address(route, query));
}

const TAB = Math.random().toString(36).slice(2);

export interface JobOptions {
  signal?: AbortSignal;
  /** A newer job on the same channel stops this one in the server. */
  channel?: string;
  /** Gives way to other jobs, and goes on after them. */
  background?: boolean;
}

export async function job<Name extends keyof Jobs>(
  name: Name,
  request: object,
  { signal, channel, background }: JobOptions = {},
): Promise<Jobs[Name]> {
  const body = { ...request, channel: channel && `${TAB} ${channel}`, background };
  for (;;) {
    const result = await send<Jobs[Name] & { cancelled?: true }>("POST", address(name), body);
    signal?.throwIfAborted();
    if (!result.cancelled) return result;
  }
}
