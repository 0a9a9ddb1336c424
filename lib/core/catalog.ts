import { CLOUD_CATALOG } from "./cloud-catalog.js";
import { cloudOfType } from "./clouds.js";
import { own, remembered } from "./collections.js";
import { squash } from "./input/text.js";
import { fromDollars, type Money, times } from "./money.js";

/** What an instance type has. A policy's `instanceTypes` entry may leave out all but `gpus`. */
export interface InstanceSpec {
  /** Physical cards; a fraction on such types as g6f, where Kubernetes sees that fraction as one device. */
  readonly gpus: number;
  readonly model?: string;
  /** Per device. */
  readonly gpuMemoryMib?: number;
  readonly vcpus?: number;
  readonly memoryGib?: number;
  /** Dollars an hour: Linux on demand in us-east-1, July 2026. Used for estimates only, never for charges. */
  readonly listPrice?: number;
}

export type Catalog = Readonly<Record<string, InstanceSpec>>;

/** Matches the start of every p, g and gr type, known or not. SQL uses the same pattern. */
export const GPU_FAMILY = /^(p|g|gr)[0-9]/;
/** The same for Trainium and Inferentia, whose devices AWS calls Neuron devices. */
export const NEURON_FAMILY = /^(trn|inf)[0-9]/;

type Row = [type: string, gpus: number, model: string, mib: number, vcpus: number, gib: number, price: number | null];

// Size does not predict the card count: a g6e.12xlarge has four and a g6e.16xlarge one.
const ROWS: readonly Row[] = [
  ["p2.xlarge", 1, "K80", 12288, 4, 61, 0.9],
  ["p2.8xlarge", 8, "K80", 12288, 32, 488, 7.2],
  ["p2.16xlarge", 16, "K80", 12288, 64, 732, 14.4],
  ["p3.2xlarge", 1, "V100", 16384, 8, 61, 3.06],
  ["p3.8xlarge", 4, "V100", 16384, 32, 244, 12.24],
  ["p3.16xlarge", 8, "V100", 16384, 64, 488, 24.48],
  ["p3dn.24xlarge", 8, "V100", 32768, 96, 768, 31.212],
  ["p4d.24xlarge", 8, "A100", 40960, 96, 1152, 21.957642],
  ["p4de.24xlarge", 8, "A100", 81920, 96, 1152, 27.44705],
  ["p5.4xlarge", 1, "H100", 81920, 16, 256, 6.88],
  ["p5.48xlarge", 8, "H100", 81920, 192, 2048, 55.04],
  ["p5e.48xlarge", 8, "H200", 144384, 192, 2048, null],
  ["p5en.48xlarge", 8, "H200", 144384, 192, 2048, 63.296],
  ["p6-b200.48xlarge", 8, "B200", 183359, 192, 2048, 113.9328],
  ["p6-b300.48xlarge", 8, "B300", 275040, 192, 4096, 142.416],
  ["p6e-gb200.36xlarge", 4, "GB200", 189440, 144, 960, null],
  ["g2.2xlarge", 1, "K520", 4096, 8, 15, 0.65],
  ["g2.8xlarge", 4, "K520", 4096, 32, 60, 2.6],
  ["g3.4xlarge", 1, "M60", 8192, 16, 122, 1.14],
  ["g3.8xlarge", 2, "M60", 8192, 32, 244, 2.28],
  ["g3.16xlarge", 4, "M60", 8192, 64, 488, 4.56],
  ["g3s.xlarge", 1, "M60", 8192, 4, 30.5, 0.75],
  ["g4ad.xlarge", 1, "AMD V520", 8192, 4, 16, 0.37853],
  ["g4ad.2xlarge", 1, "AMD V520", 8192, 8, 32, 0.54117],
  ["g4ad.4xlarge", 1, "AMD V520", 8192, 16, 64, 0.867],
  ["g4ad.8xlarge", 2, "AMD V520", 8192, 32, 128, 1.734],
  ["g4ad.16xlarge", 4, "AMD V520", 8192, 64, 256, 3.468],
  ["g4dn.xlarge", 1, "T4", 16384, 4, 16, 0.526],
  ["g4dn.2xlarge", 1, "T4", 16384, 8, 32, 0.752],
  ["g4dn.4xlarge", 1, "T4", 16384, 16, 64, 1.204],
  ["g4dn.8xlarge", 1, "T4", 16384, 32, 128, 2.176],
  ["g4dn.12xlarge", 4, "T4", 16384, 48, 192, 3.912],
  ["g4dn.16xlarge", 1, "T4", 16384, 64, 256, 4.352],
  ["g4dn.metal", 8, "T4", 16384, 96, 384, 7.824],
  ["g5.xlarge", 1, "A10G", 22888, 4, 16, 1.006],
  ["g5.2xlarge", 1, "A10G", 22888, 8, 32, 1.212],
  ["g5.4xlarge", 1, "A10G", 22888, 16, 64, 1.624],
  ["g5.8xlarge", 1, "A10G", 22888, 32, 128, 2.448],
  ["g5.12xlarge", 4, "A10G", 22888, 48, 192, 5.672],
  ["g5.16xlarge", 1, "A10G", 22888, 64, 256, 4.096],
  ["g5.24xlarge", 4, "A10G", 22888, 96, 384, 8.144],
  ["g5.48xlarge", 8, "A10G", 22888, 192, 768, 16.288],
  ["g5g.xlarge", 1, "T4g", 16384, 4, 8, 0.42],
  ["g5g.2xlarge", 1, "T4g", 16384, 8, 16, 0.556],
  ["g5g.4xlarge", 1, "T4g", 16384, 16, 32, 0.828],
  ["g5g.8xlarge", 1, "T4g", 16384, 32, 64, 1.372],
  ["g5g.16xlarge", 2, "T4g", 16384, 64, 128, 2.744],
  ["g5g.metal", 2, "T4g", 16384, 64, 128, 2.744],
  ["g6.xlarge", 1, "L4", 22888, 4, 16, 0.8048],
  ["g6.2xlarge", 1, "L4", 22888, 8, 32, 0.9776],
  ["g6.4xlarge", 1, "L4", 22888, 16, 64, 1.3232],
  ["g6.8xlarge", 1, "L4", 22888, 32, 128, 2.0144],
  ["g6.12xlarge", 4, "L4", 22888, 48, 192, 4.6016],
  ["g6.16xlarge", 1, "L4", 22888, 64, 256, 3.3968],
  ["g6.24xlarge", 4, "L4", 22888, 96, 384, 6.6752],
  ["g6.48xlarge", 8, "L4", 22888, 192, 768, 13.3504],
  ["g6e.xlarge", 1, "L40S", 45776, 4, 32, 1.861],
  ["g6e.2xlarge", 1, "L40S", 45776, 8, 64, 2.24208],
  ["g6e.4xlarge", 1, "L40S", 45776, 16, 128, 3.00424],
  ["g6e.8xlarge", 1, "L40S", 45776, 32, 256, 4.52856],
  ["g6e.12xlarge", 4, "L40S", 45776, 48, 384, 10.49264],
  ["g6e.16xlarge", 1, "L40S", 45776, 64, 512, 7.57719],
  ["g6e.24xlarge", 4, "L40S", 45776, 96, 768, 15.06559],
  ["g6e.48xlarge", 8, "L40S", 45776, 192, 1536, 30.13118],
  ["g6f.large", 0.125, "L4", 2861, 2, 8, 0.202],
  ["g6f.xlarge", 0.125, "L4", 2861, 4, 16, 0.2375],
  ["g6f.2xlarge", 0.25, "L4", 5722, 8, 32, 0.475],
  ["g6f.4xlarge", 0.5, "L4", 11444, 16, 64, 0.95],
  ["g7.2xlarge", 1, "RTX PRO 4500", 32768, 8, 32, 2.52],
  ["g7.4xlarge", 1, "RTX PRO 4500", 32768, 16, 64, 3.04208],
  ["g7.8xlarge", 1, "RTX PRO 4500", 32768, 32, 128, 4.08624],
  ["g7.12xlarge", 2, "RTX PRO 4500", 32768, 48, 192, 7.12832],
  ["g7.24xlarge", 4, "RTX PRO 4500", 32768, 96, 384, 14.25664],
  ["g7.48xlarge", 8, "RTX PRO 4500", 32768, 192, 768, 28.51328],
  ["g7e.2xlarge", 1, "RTX PRO 6000", 98304, 8, 64, 3.36312],
  ["g7e.4xlarge", 1, "RTX PRO 6000", 98304, 16, 128, 3.99816],
  ["g7e.8xlarge", 1, "RTX PRO 6000", 98304, 32, 256, 5.26824],
  ["g7e.12xlarge", 2, "RTX PRO 6000", 98304, 48, 512, 8.28608],
  ["g7e.24xlarge", 4, "RTX PRO 6000", 98304, 96, 1024, 16.57216],
  ["g7e.48xlarge", 8, "RTX PRO 6000", 98304, 192, 2048, 33.14432],
  ["gr6.4xlarge", 1, "L4", 22888, 16, 128, 1.5392],
  ["gr6.8xlarge", 1, "L4", 22888, 32, 256, 2.4464],
  ["gr6f.4xlarge", 0.5, "L4", 11444, 16, 128, 1.066],
];

// A device stands where a GPU type has a card. How many cores it shows depends on the node's settings.
const NEURON_ROWS: readonly Row[] = [
  ["inf1.xlarge", 1, "Inferentia", 8192, 4, 8, 0.228],
  ["inf1.2xlarge", 1, "Inferentia", 8192, 8, 16, 0.362],
  ["inf1.6xlarge", 4, "Inferentia", 8192, 24, 48, 1.18],
  ["inf1.24xlarge", 16, "Inferentia", 8192, 96, 192, 4.721],
  ["inf2.xlarge", 1, "Inferentia2", 32768, 4, 16, 0.7582],
  ["inf2.8xlarge", 1, "Inferentia2", 32768, 32, 128, 1.96786],
  ["inf2.24xlarge", 6, "Inferentia2", 32768, 96, 384, 6.49063],
  ["inf2.48xlarge", 12, "Inferentia2", 32768, 192, 768, 12.98127],
  ["trn1.2xlarge", 1, "Trainium", 32768, 8, 32, 1.34375],
  ["trn1.32xlarge", 16, "Trainium", 32768, 128, 512, 21.5],
  ["trn1n.32xlarge", 16, "Trainium", 32768, 128, 512, 24.78],
  ["trn2.3xlarge", 1, "Trainium2", 98304, 12, 128, null],
  ["trn2.48xlarge", 16, "Trainium2", 98304, 192, 2048, null],
  ["trn2u.48xlarge", 16, "Trainium2", 98304, 192, 2048, null],
];

function catalogOf(rows: readonly Row[], prefix = ""): Catalog {
  return Object.fromEntries(
    rows.map(([type, gpus, model, gpuMemoryMib, vcpus, memoryGib, price]) => [
      prefix + type,
      { gpus, model, gpuMemoryMib, vcpus, memoryGib, listPrice: price ?? undefined },
    ]),
  );
}

export const BUILT_IN_CATALOG = { ...catalogOf([...ROWS, ...NEURON_ROWS]), ...CLOUD_CATALOG };

/** What a policy's `include` can bring into the total, beside GPUs on EC2. */
export const SOURCES = ["neuron", "hyperpod", "sagemaker", "hosted-models"] as const;
export type Source = (typeof SOURCES)[number];

export function includesSageMaker(include: readonly Source[]): boolean {
  return include.includes("hyperpod") || include.includes("sagemaker");
}

/**
 * The built-in types, with a policy's own laid over them field by field. A node whose type is in the catalog must have
 * a price, so Trainium and Inferentia are in it only under the names by which an included source bills them.
 */
export function extendCatalog(additions: Catalog, include: readonly Source[]): Catalog {
  const builtIn = include.includes("neuron")
    ? BUILT_IN_CATALOG
    : { ...catalogOf(ROWS), ...CLOUD_CATALOG, ...(includesSageMaker(include) && catalogOf(NEURON_ROWS, "ml.")) };
  const merged = Object.entries(additions).map(([written, spec]) => {
    const type = spellingIn(builtIn, written);
    return [type, { ...own(builtIn, type), ...spec }];
  });
  return { ...builtIn, ...Object.fromEntries(merged) };
}

/** SageMaker names the same hardware `ml.p5.48xlarge`. */
export function hardwareType(instanceType: string): string {
  return isSageMakerType(instanceType) ? instanceType.slice("ml.".length) : instanceType;
}

export function isSageMakerType(instanceType: string | null): boolean {
  return instanceType?.startsWith("ml.") ?? false;
}

/** It is asked several times for each of a month's millions of lines. */
export const isNeuronType = remembered((instanceType: string | null | undefined): boolean =>
  NEURON_FAMILY.test(hardwareType(instanceType ?? "")),
);

export function specOf(catalog: Catalog, instanceType: string | null | undefined): InstanceSpec | undefined {
  if (!instanceType) return undefined;
  return own(catalog, hardwareType(instanceType)) ?? own(catalog, spellingIn(catalog, instanceType));
}

const azureSizes = new WeakMap<Catalog, Map<string, string>>();

/** A node's label has an Azure size in whatever letter case its pool was made with, and a meter has it with spaces. */
export function spellingIn(catalog: Catalog, instanceType: string): string {
  if (cloudOfType(instanceType) !== "azure") return instanceType;
  const sizes = azureSizes.get(catalog) ?? new Map(Object.keys(catalog).map((type) => [squash(type), type]));
  azureSizes.set(catalog, sizes);
  return sizes.get(squash(instanceType)) ?? instanceType;
}

/** Whether EC2's commands, plans and prices apply to it. */
export function isEc2Type(instanceType: string | null): boolean {
  return !isSageMakerType(instanceType) && cloudOfType(instanceType) === undefined;
}

/** What some hours of a type cost at its list price, if it has one. */
export function listCostOf(catalog: Catalog, instanceType: string | null, hours: number): Money | undefined {
  const price = specOf(catalog, instanceType)?.listPrice;
  return price === undefined ? undefined : times(fromDollars(price), hours);
}

export function isGpuType(catalog: Catalog, instanceType: string): boolean {
  return GPU_FAMILY.test(instanceType) || Object.hasOwn(catalog, instanceType);
}

/** How many compute slices MIG cuts a card of this model into. */
export function migSlices(model: string | undefined): number {
  return model && /\bA30\b|RTX.PRO.6000/i.test(model) ? 4 : 7;
}
