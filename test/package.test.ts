import { expect, test } from "vitest";
import { dependencies } from "../package.json";
import { packages } from "../package-lock.json";

/** An install of the package does not read the lock file, and the SDK's own parts ask for each other by open ranges. */
test("every part of the AWS SDK that an install gets is held to a version that runs on Node 20", () => {
  const parts = Object.entries(packages).flatMap(([path, { version, dev, engines }]) => {
    const name = /node_modules\/(@(?:aws-sdk|aws|smithy)\/[^/]+)$/.exec(path)?.[1];
    return name && !dev ? [{ name, version, oldestNode: Number(/^>=(\d+)\.0\.0$/.exec(engines.node)[1]) }] : [];
  });
  expect(parts.map(({ name }) => name)).toContain("@aws-sdk/core");
  expect(parts.filter(({ name, version, oldestNode }) => dependencies[name] !== version || oldestNode > 20)).toEqual(
    [],
  );
});
