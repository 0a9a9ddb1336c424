/** The package's version. */
export const VERSION = "0.1.0";

/** The build fills in a hash of the sources and the locked dependencies, the same for the CLI and the Lambdas. */
declare const BUILD_FINGERPRINT: string | undefined;

/** Part of every cache key, so that a build never reuses days that other arithmetic worked out. */
export const CODE_VERSION = typeof BUILD_FINGERPRINT === "string" ? BUILD_FINGERPRINT : "unbuilt";
