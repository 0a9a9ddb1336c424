export const TYPE = "node.kubernetes.io/instance-type";
export const DEVICES = "aws.amazon.com/neuron";
export const CORES = "aws.amazon.com/neuroncore";

export const HYPERPOD = {
  providerId: "aws:///usw2-az1/sagemaker/cluster/hyperpod-a1b2c3d4e5f6-i-0abc",
  labels: { [TYPE]: "ml.trn1.32xlarge", "sagemaker.amazonaws.com/instance-group-name": "trainers" },
};
