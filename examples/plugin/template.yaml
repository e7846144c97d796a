Parameters:
  Repository:
    Type: String
  Commit:
    Type: String
    Default: HEAD

Resources:
  Staging:
    Type: Example::Git::Branch
    Properties:
      Repository: !Ref Repository
      Name: staging
      Commit: !Ref Commit

Outputs:
  Sha:
    Value: !GetAtt Staging.Sha
