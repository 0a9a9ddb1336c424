/** The package's version. */
export const VERSION = "0.1.0";

/** The build fills these in, the same for the CLI and the Lambdas. */
declare const BUILD_FINGERPRINT: string | undefined;
declare const DAY_FINGERPRINT: string | undefined;

/** A hash of all the sources and the locked dependencies. */
export const CODE_VERSION = typeof BUILD_FINGERPRINT === "string" ? BUILD_FINGERPRINT : "unbuilt";

/** A hash of only the code that scans and allocates a day. A build reuses no day that other arithmetic worked out. */
export const DAY_CODE_VERSION = typeof DAY_FINGERPRINT === "string" ? DAY_FINGERPRINT : "unbuilt";
