# The endpoint, the region and the dummy keys come from the environment that lbsim serve prints.
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

provider "aws" {
  default_tags {
    tags = { revision = var.revised ? "2" : "1" }
  }
}

variable "revised" {
  description = "Changes in place what can be changed in place."
  default     = false
}

data "aws_caller_identity" "this" {}

data "aws_availability_zones" "all" {
  state = "available"
}

data "aws_security_group" "nodes" {
  name = "nodes"
}

data "aws_vpc" "cluster" {
  id = data.aws_security_group.nodes.vpc_id
}

data "aws_subnets" "public" {
  tags = { "kubernetes.io/role/elb" = "1" }
  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.cluster.id]
  }
}

data "aws_instances" "nodes" {
  filter {
    name   = "instance.group-id"
    values = [data.aws_security_group.nodes.id]
  }
}
