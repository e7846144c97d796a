Description: A load balancer, a group of web servers and a database, in two zones. It costs money on AWS.

Parameters:
  Image:
    Type: AWS::EC2::Image::Id
    Description: An x86 image that serves HTTP on port 8080.
  Release:
    Type: String
    Default: v1
    Description: A tag on the servers. A change of it, or of the image, replaces them one at a time.
  Pause:
    Type: String
    Default: PT2M
    Description: The time that a new server gets to boot before the next one is replaced.
  DatabaseClass:
    Type: String
    Default: db.t4g.micro
    Description: A change interrupts the database.

Resources:
  Network:
    Type: AWS::EC2::VPC
    Properties: { CidrBlock: 10.20.0.0/16, EnableDnsHostnames: true }
  Gateway:
    Type: AWS::EC2::InternetGateway
  GatewayAttachment:
    Type: AWS::EC2::VPCGatewayAttachment
    Properties: { VpcId: !Ref Network, InternetGatewayId: !Ref Gateway }
  PublicRoutes:
    Type: AWS::EC2::RouteTable
    Properties: { VpcId: !Ref Network }
  RouteOut:
    Type: AWS::EC2::Route
    DependsOn: GatewayAttachment
    Properties: { RouteTableId: !Ref PublicRoutes, DestinationCidrBlock: 0.0.0.0/0, GatewayId: !Ref Gateway }
  PublicA:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Network, CidrBlock: 10.20.0.0/24, AvailabilityZone: !Select [0, !GetAZs ''] }
  PublicB:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Network, CidrBlock: 10.20.1.0/24, AvailabilityZone: !Select [1, !GetAZs ''] }
  PrivateA:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Network, CidrBlock: 10.20.2.0/24, AvailabilityZone: !Select [0, !GetAZs ''] }
  PrivateB:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Network, CidrBlock: 10.20.3.0/24, AvailabilityZone: !Select [1, !GetAZs ''] }
  PublicARoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref PublicA, RouteTableId: !Ref PublicRoutes }
  PublicBRoutes:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: { SubnetId: !Ref PublicB, RouteTableId: !Ref PublicRoutes }

  BalancerAccess:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from anywhere
      VpcId: !Ref Network
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 80, ToPort: 80, CidrIp: 0.0.0.0/0 }
  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    DependsOn: GatewayAttachment
    Properties:
      Subnets: [!Ref PublicA, !Ref PublicB]
      SecurityGroups: [!Ref BalancerAccess]
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Network
      Protocol: HTTP
      Port: 8080
      TargetGroupAttributes:
        - { Key: deregistration_delay.timeout_seconds, Value: '20' }
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTP
      Port: 80
      DefaultActions:
        - { Type: forward, TargetGroupArn: !Ref Targets }

  ServerAccess:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTP from the load balancer
      VpcId: !Ref Network
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 8080, ToPort: 8080, SourceSecurityGroupId: !Ref BalancerAccess }
  Server:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        ImageId: !Ref Image
        InstanceType: t3.micro
        SecurityGroupIds: [!Ref ServerAccess]
        MetadataOptions: { HttpTokens: required }
        TagSpecifications:
          - { ResourceType: instance, Tags: [{ Key: release, Value: !Ref Release }] }
  Servers:
    Type: AWS::AutoScaling::AutoScalingGroup
    UpdatePolicy:
      AutoScalingRollingUpdate:
        MaxBatchSize: 1
        MinInstancesInService: 2
        PauseTime: !Ref Pause
        SuspendProcesses: [AZRebalance, AlarmNotification, ScheduledActions]
    Properties:
      MinSize: 2
      MaxSize: 4
      VPCZoneIdentifier: [!Ref PrivateA, !Ref PrivateB]
      TargetGroupARNs: [!Ref Targets]
      LaunchTemplate: { LaunchTemplateId: !Ref Server, Version: !GetAtt Server.LatestVersionNumber }

  DatabaseAccess:
    Type: AWS::EC2::SecurityGroup
    Properties: { GroupDescription: PostgreSQL from the servers, VpcId: !Ref Network }
  ServersToDatabase:
    Type: AWS::EC2::SecurityGroupIngress
    Properties:
      GroupId: !Ref DatabaseAccess
      IpProtocol: tcp
      FromPort: 5432
      ToPort: 5432
      SourceSecurityGroupId: !Ref ServerAccess
  DatabaseSubnets:
    Type: AWS::RDS::DBSubnetGroup
    Properties:
      DBSubnetGroupDescription: The private subnets
      SubnetIds: [!Ref PrivateA, !Ref PrivateB]
  # With no DeletionPolicy, a database leaves a snapshot when it is deleted.
  Database:
    Type: AWS::RDS::DBInstance
    UpdateReplacePolicy: Snapshot
    Properties:
      Engine: postgres
      DBInstanceClass: !Ref DatabaseClass
      AllocatedStorage: 20
      StorageEncrypted: true
      PubliclyAccessible: false
      MasterUsername: app
      ManageMasterUserPassword: true
      DBSubnetGroupName: !Ref DatabaseSubnets
      VPCSecurityGroups: [!Ref DatabaseAccess]

Outputs:
  Url:
    Value: !Sub http://${Balancer.DNSName}
  DatabaseHost:
    Value: !GetAtt Database.Endpoint.Address
