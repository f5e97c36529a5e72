/** For `serve`: gives the app's token checks the caller of each request, from an ID token of the user pool. */
export function identify(event: unknown): Promise<void>;
