/** The daemon's Content-Security-Policy allows only style elements that carry this. */
export const styleNonce = document.querySelector<HTMLElement>("meta[property=csp-nonce]")?.nonce ?? "";
