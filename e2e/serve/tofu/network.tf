# A second VPC, with what a public balancer needs under it.
resource "aws_vpc" "other" {
  cidr_block           = "172.20.0.0/16"
  enable_dns_hostnames = var.revised
}

resource "aws_subnet" "public" {
  vpc_id                  = aws_vpc.other.id
  cidr_block              = "172.20.1.0/24"
  availability_zone       = data.aws_availability_zones.all.names[1]
  map_public_ip_on_launch = var.revised
}

resource "aws_internet_gateway" "other" {
  vpc_id = aws_vpc.other.id
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.other.id
}

resource "aws_route" "default" {
  route_table_id         = aws_route_table.public.id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.other.id
}

resource "aws_route_table_association" "public" {
  route_table_id = aws_route_table.public.id
  subnet_id      = aws_subnet.public.id
}

resource "aws_network_acl" "public" {
  vpc_id     = aws_vpc.other.id
  subnet_ids = [aws_subnet.public.id]
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    cidr_block = "0.0.0.0/0"
    from_port  = 80
    to_port    = var.revised ? 443 : 80
  }
}

resource "aws_eip" "fixed" {
  domain = "vpc"
}

resource "aws_lb" "fixed" {
  name               = "fixed"
  load_balancer_type = "network"
  subnet_mapping {
    subnet_id     = aws_subnet.public.id
    allocation_id = aws_eip.fixed.id
  }
  depends_on = [aws_internet_gateway.other]
}
