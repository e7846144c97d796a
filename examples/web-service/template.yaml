Description: An HTTP service on this machine, with its configuration

Parameters:
  Greeting:
    Type: String
    Default: hello
  Release:
    Type: String
    Default: v1
  Port:
    Type: Number
    Default: 8080

Resources:
  Folder:
    Type: Local::Directory
    Properties:
      Path: run

  Config:
    Type: Local::File
    Properties:
      Path: !Sub ${Folder}/greeting.txt
      Content: !Ref Greeting

  Service:
    Type: Local::Process
    Properties:
      Command: [node, server.mjs]
      Environment: # a change restarts it
        CONFIG: !Ref Config
        RELEASE: !Ref Release
      Port: !Ref Port # a change replaces it
      ReloadOn: !GetAtt Config.Sha256 # a change sends SIGHUP
      HealthCheck:
        Path: /
        TimeoutSeconds: 20

Outputs:
  Url:
    Value: !GetAtt Service.Url
